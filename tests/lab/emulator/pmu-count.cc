/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Counting, overflow and the interrupt.
#include "pmu-model.h"

#include "apic.h"

enum {
    DEBUGCTL_FREEZE_LBR = 1 << 11,
    DEBUGCTL_FREEZE_COUNTERS = 1 << 12,
    PDIST_MIN_PERIOD = 128
};
const Bit64u EVTSEL_EDGE = BIT(18), EVTSEL_INVERT = BIT(23), EVTSEL_EQUAL = BIT(36);

static void deliver_interrupt()
{
    const Bit32u masked = 1 << 16, lvt = CPU->lapic->read_aligned(BX_LAPIC_LVT_PERFMON);

    pmu.skid_left = 0;
    pmu_update_running();
    if (lvt & masked)
        return;
    CPU->lapic->set_lvt_entry(BX_LAPIC_LVT_PERFMON, lvt | masked);
    CPU->lapic->deliver(lvt & 0xff, lvt >> 8 & 7, 0);
}

void pmu_raise_interrupt()
{
    if (pmu.debugctl & DEBUGCTL_FREEZE_LBR)
        pmu.status |= STATUS_LBR_FROZEN;
    if (pmu.debugctl & DEBUGCTL_FREEZE_COUNTERS)
        pmu.status |= STATUS_COUNTERS_FROZEN;
    if (!pmu.skid_left)
        pmu.skid_left = pmu.skid;
    if (pmu.skid_left)
        pmu_update_running();
    else
        deliver_interrupt();
}

void pmu_halt()
{
    if (pmu.skid_left)
        deliver_interrupt();
}

// Only PDIR and PDist record the very event that overflows, and PDist needs 128 events to prepare.
// Every other counter is armed by its overflow, and records the next event.
void pmu_load_counter(unsigned n, Bit64u value)
{
    bool prepared = value <= COUNT_MASK + 1 - PDIST_MIN_PERIOD;
    bool pdist =
        n == FIXED0 || n == 0 ||
        (n == 1 && (pmu.generation->core == CRESTMONT || pmu.generation->core == PANTHER_COVE));
    bool at_once = pmu.generation->core >= CRESTMONT ? pdist && prepared : n == FIXED0;

    pmu.count[n] = value;
    pmu.armed &= ~BIT(n);
    pmu.at_once = (pmu.at_once & ~BIT(n)) | Bit64u(at_once) << n;
}

// With a counter mask or edge detection, a counter counts the cycles that meet its condition.
static unsigned apply_modifiers(unsigned n, unsigned occurrences)
{
    Bit64u evtsel = pmu.evtsel[n];
    unsigned mask = evtsel >> 24 & 0xff;
    bool reached = evtsel & EVTSEL_EQUAL ? occurrences == mask : occurrences >= mask;
    bool met = mask ? reached != bool(evtsel & EVTSEL_INVERT) : occurrences > 0;
    bool was_met = pmu.condition_met >> n & 1;

    pmu.condition_met = (pmu.condition_met & ~BIT(n)) | Bit64u(met) << n;
    return met && !(was_met && (evtsel & EVTSEL_EDGE));
}

static __attribute__((noinline)) void count_events()
{
    Bit64u counted = 0, overflowed = 0, eligible = pmu_insn.counters & pmu.ctrl;

    if (pmu.skid_left && !--pmu.skid_left)
        deliver_interrupt();
    if (pmu_insn.counters & PMU_TRACING)
        pt_after_instruction();

    unsigned events = events_caused();
    pmu.recording = false;
    pmu.latency = events & PMU_LOAD_MISS ? MISS_LATENCY : events & PMU_LOAD ? HIT_LATENCY : 0;
    if (pmu.latency <= pmu.latency_threshold)
        eligible &= ~pmu.by_latency;

    EACH_BIT(n, eligible) {
        unsigned increment = pmu.event[n] & events ? pmu.step[n] : 0;

        if (unlikely(pmu.modified & BIT(n)))
            increment = apply_modifiers(n, increment);
        if (!increment)
            continue;
        counted |= BIT(n);
        pmu.count[n] += increment;
        if (pmu.count[n] > COUNT_MASK) {
            pmu.count[n] &= COUNT_MASK;
            overflowed |= BIT(n);
        }
    }
    if ((counted & BIT(SLOTS)) && (pmu.ctrl & ENABLE_METRICS))
        topdown_count(events);
    if (!(overflowed | (counted & pmu.armed)))
        return;

    // Before format 4 the upper enable bits belong to load latency, not to the fixed counters.
    Bit64u precise = pmu.generation->format() < 4 ? pmu.pebs_enable & pmu.generation->general_mask()
                                                  : pmu.pebs_enable;
    Bit64u due = counted & (pmu.armed | (overflowed & precise & pmu.at_once));

    pmu.status |= overflowed;
    pmu.armed |= overflowed & precise;
    if (overflowed & ~precise & pmu.interrupting)
        pmu_raise_interrupt();
    if (overflowed && pmu.generation->architectural_pebs())
        arch_reload_counters(overflowed);
    if (due && pmu.generation->architectural_pebs())
        arch_pebs_record(due);
    else if (due)
        pebs_record(due);
}

// Mostly only the NMI watchdog's counter runs, and that must not slow the emulator down.
void pmu_retire()
{
    Bit64u counters = pmu_insn.counters, &count = pmu.count[__builtin_ctzll(counters)];

    if ((counters & -counters & pmu.per_instruction & pmu.ctrl & ~pmu.armed) == counters &&
        count < COUNT_MASK)
        count++;
    else
        count_events();
}
