/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Which events an instruction causes, with a cache and a branch predictor behind the misses.
#include "pmu-model.h"

static const Bit64u *offcore_register(unsigned code, unsigned umask)
{
    bool golden_cove = pmu.generation->core >= GOLDEN_COVE;

    if (pmu.generation->core == PANTHER_COVE) { // a bit of the mask for each off-module register
        bool takes_one = (code == 0x2a || code == 0x4f || code == 0xd6) && umask <= 8;

        return takes_one && __builtin_popcount(umask) == 1 ? &pmu.offcore[__builtin_ctz(umask)]
                                                           : nullptr;
    }
    if (pmu.generation->core == CRESTMONT)
        return code == 0xb7 && (umask == 1 || umask == 2) ? &pmu.offcore[umask - 1] : nullptr;
    if (umask == 1 && code == (golden_cove ? 0x2a : 0xb7))
        return &pmu.offcore[0];
    return umask == 1 && code == (golden_cove ? 0x2b : 0xbb) ? &pmu.offcore[1] : nullptr;
}

// Bits 0 to 2 ask for reads, reads for ownership and code. Memory answers them all, so only "any
// response" and the suppliers beyond the last cache match.
static unsigned offcore_events(Bit64u value)
{
    if (!(value & (pmu.generation->core == PANTHER_COVE ? BIT(62) | 0xfffff * BIT(36)
                                                        : BIT(16) | 15 * BIT(26))))
        return 0;
    return (value & 1 ? PMU_LOAD_MISS : 0) | (value & 2 ? PMU_STORE_MISS : 0) |
           (value & 4 ? PMU_FETCH_MISS : 0);
}

// Selector 6 asks for a starved front end. A taken branch starves it for 2 cycles, a mispredicted
// one for 16, and a miss for as long as a load's.
static unsigned frontend_events(Bit64u value)
{
    unsigned cycles = value >> 8 & 0xfff;

    switch (value & 0x1f) {
    case 0x06:
        return (cycles <= 2 ? PMU_TAKEN : 0) | (cycles <= 16 ? PMU_MISPREDICTED : 0) |
               (cycles <= MISS_LATENCY ? PMU_FETCH_MISS : 0);
    case 0x12: // the first level misses; the second
    case 0x13:
        return PMU_FETCH_MISS;
    default:
        return 0;
    }
}

// BR_INST_RETIRED. From Ice Lake on, each bit of the mask adds a kind.
static unsigned branch_events(unsigned umask)
{
    const unsigned conditional = PMU_CONDITION_MET | PMU_CONDITION_UNMET;

    if (!umask)
        return PMU_BRANCH;
    if (pmu.generation->core == CRESTMONT) // its masks are other ones
        return umask == 0x7e ? conditional : umask == 0x20 ? PMU_TAKEN : 0;
    if (pmu.generation->core == SKYLAKE && umask == 1)
        return conditional;
    return (umask & 0x01 ? PMU_CONDITION_MET : 0) | (umask & 0x02 ? PMU_CALL : 0) |
           (umask & 0x08 ? PMU_RETURN : 0) | (umask & 0x10 ? PMU_CONDITION_UNMET : 0) |
           (umask & 0x20 ? PMU_TAKEN : 0) | (umask & 0x40 ? PMU_FAR_TRANSFER : 0) |
           (umask & 0x80 ? PMU_INDIRECT : 0);
}

static unsigned events_of_taken(unsigned kind)
{
    switch (kind) {
    case PMU_CONDITIONAL:
        return PMU_CONDITION_MET;
    case PMU_FAR:
        return PMU_FAR_TRANSFER;
    case BX_INSTR_IS_CALL:
        return PMU_CALL;
    case BX_INSTR_IS_CALL_INDIRECT:
        return PMU_CALL | PMU_INDIRECT;
    case BX_INSTR_IS_JMP_INDIRECT:
        return PMU_INDIRECT;
    case BX_INSTR_IS_RET:
        return PMU_RETURN;
    default:
        return 0;
    }
}

// On a counter that cannot count an event, the event never occurs.
static bool can_count(unsigned n, unsigned code, unsigned umask)
{
    if (pmu.generation->core == CRESTMONT)
        return code != 0xcd && (code != 0xd0 || umask != 5 || n < 2);
    if (pmu.generation->core == PANTHER_COVE)
        return code == 0xcd ? (umask == 2) == (n < 2) : (code & 0xf0) != 0xd0 || n < 4;
    if (code == 0x03 || (code >= 0xd0 && code <= 0xdf) || offcore_register(code, umask))
        return n < 4;
    if (code == 0xcd && pmu.generation->core >= GOLDEN_COVE)
        return umask == 2 ? n == 0 : n > 0;
    return true;
}

// One instruction takes one cycle. Events that are not listed never occur.
unsigned events_of(unsigned n, Bit64u evtsel)
{
    unsigned code = evtsel & 0xff, umask = evtsel >> 8 & 0xff;

    if (!can_count(n, code, umask) || evtsel >> 40) // a second mask
        return 0;
    if (const Bit64u *value = offcore_register(code, umask))
        return offcore_events(*value);

    switch (code) {
    case 0x0e: // uops that are issued, which Golden Cove has moved
    case 0xae:
        return umask == 1 && (code == 0xae) == (pmu.generation->core >= GOLDEN_COVE) ? PMU_INSN : 0;
    case 0x24: // the second level's demand reads, which are the first level's misses
        return umask == 0xe1 ? PMU_LOAD_MISS : 0;
    case 0x2e: // references to the last-level cache, and its misses: there is one level only
        return umask == 0x4f || umask == 0x41 ? PMU_LOAD_MISS | PMU_FETCH_MISS : 0;
    case 0x3c: // cycles
    case 0xc0: // instructions
    case 0xc2: // uops
        return PMU_INSN;
    case 0x51: // lines that the first level replaces
        return umask == 1 ? PMU_LOAD_MISS | PMU_STORE_MISS : 0;
    case 0xa4: // slots
        return umask == 1 ? PMU_INSN : 0;
    case 0xa6: // cycles in which one port is busy
        return umask == 2 ? PMU_INSN : 0;
    case 0xc4:
        return branch_events(umask);
    case 0xc5:
        return umask == 0 ? PMU_MISPREDICTED : 0;
    case 0xc6:
        return umask == (pmu.generation->core >= REDWOOD_COVE ? 3 : 1)
                   ? frontend_events(pmu.frontend)
                   : 0;
    case 0xcd:
        return umask == 1 ? PMU_LOAD : umask == 2 ? PMU_STORE : 0;
    case 0xd0:
        if (pmu.generation->core == CRESTMONT && (umask == 5 || umask == 6)) // with their latency
            return umask == 5 ? PMU_LOAD : PMU_STORE;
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
        else if (slot != line)
            events |= PMU_STORE_MISS;
        slot = line;
    }
    if (events & PMU_BRANCH) {
        Bit64u target = events & PMU_TAKEN ? pmu_insn.target : 0;
        Bit64u &predicted = pmu.predictions[pmu_insn.ip % PREDICTIONS];

        events |= events & PMU_TAKEN ? events_of_taken(pmu_insn.kind) : PMU_CONDITION_UNMET;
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
