/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Which events an instruction causes, with a cache and a branch predictor behind the misses.
#include "pmu-model.h"

// On a counter that cannot count an event, the event never occurs.
static bool can_count(unsigned n, unsigned code, unsigned umask)
{
    if (code == 0x03 || (code >= 0xd0 && code <= 0xdf))
        return n < 4;
    if (code == 0xcd && pmu.generation->golden_cove)
        return umask == 2 ? n == 0 : n > 0;
    return true;
}

// One instruction takes one cycle. Events that are not listed never occur.
unsigned events_of(unsigned n, Bit64u evtsel)
{
    unsigned code = evtsel & 0xff, umask = evtsel >> 8 & 0xff;

    switch (can_count(n, code, umask) ? code : 0) {
    case 0x2e: // references to the last-level cache, and its misses: there is one level only
        return umask == 0x4f || umask == 0x41 ? PMU_LOAD_MISS | PMU_FETCH_MISS : 0;
    case 0x3c: // cycles
    case 0xc0: // instructions
    case 0xc2: // uops
        return PMU_INSN;
    case 0xa4: // slots
        return umask == 1 ? PMU_INSN : 0;
    case 0xc4:
        return umask == 0 ? PMU_BRANCH : umask == 0x20 ? PMU_TAKEN : 0;
    case 0xc5:
        return umask == 0 ? PMU_MISPREDICTED : 0;
    case 0xcd:
        return umask == 1 ? PMU_LOAD : umask == 2 ? PMU_STORE : 0;
    case 0xd0:
        return umask & 0x80 ? (umask & 1 ? PMU_LOAD : 0) | (umask & 2 ? PMU_STORE : 0) : 0;
    case 0xd1: // loads that hit in the first level; that miss in the first, second or third
        return (umask & 1 ? PMU_LOAD_HIT : 0) | (umask & 0x38 ? PMU_LOAD_MISS : 0);
    default:
        return 0;
    }
}

// The cache is direct-mapped, and a branch is predicted to do what it did last.
unsigned events_caused()
{
    unsigned events = pmu_insn.events;

    if (events & (PMU_LOAD | PMU_STORE)) {
        Bit64u line = pmu_insn.data_address >> 6, &slot = pmu.cache[line % CACHE_LINES];

        if (events & PMU_LOAD)
            events |= slot == line ? PMU_LOAD_HIT : PMU_LOAD_MISS;
        slot = line;
    }
    if (events & PMU_BRANCH) {
        Bit64u target = events & PMU_TAKEN ? pmu_insn.target : 0;
        Bit64u &predicted = pmu.predictions[pmu_insn.ip % PREDICTIONS];

        if (predicted != target)
            events |= PMU_MISPREDICTED;
        predicted = target;
    }
    return events;
}

void pmu_flush_line(Bit64u address)
{
    pmu.cache[(address >> 6) % CACHE_LINES] = 0;
    if (address >> 6 == pmu_insn.ip >> 6) // the code that is running must be fetched again
        pmu_insn.events |= PMU_FETCH_MISS;
}

void pmu_forget_branches()
{
    memset(pmu.predictions, 0, sizeof(pmu.predictions));
}
