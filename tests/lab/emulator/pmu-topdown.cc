/* SPDX-License-Identifier: LGPL-2.1-or-later */
// PERF_METRICS: what became of the slots that fixed counter 3 has counted.
#include "pmu-model.h"

enum {
    RETIRING,
    BAD_SPECULATION,
    FRONTEND_BOUND,
    BACKEND_BOUND
};

// Metric N + 4 is a part of metric N: heavy operations, mispredicts, fetch latency, memory.
static void waste(unsigned metric, unsigned slots, unsigned in_its_part)
{
    pmu.metric_slots[RETIRING] -= slots;
    pmu.metric_slots[metric] += slots;
    pmu.metric_slots[metric + METRICS / 2] += in_its_part;
}

void topdown_count(unsigned events)
{
    pmu.metric_slots[RETIRING] += SLOTS_PER_CYCLE;
    if (events & (PMU_LOAD_MISS | PMU_STORE_MISS))
        waste(BACKEND_BOUND, 3, 3);
    else if (events & PMU_MISPREDICTED)
        waste(BAD_SPECULATION, 3, 3);
    else if (events & PMU_TAKEN)
        waste(FRONTEND_BOUND, 2, 1);
    else if (events & PMU_LOAD)
        waste(BACKEND_BOUND, 1, 0);
    else if (events & PMU_STORE)
        waste(RETIRING, 0, 2);
}

// The shares are of the counter's value, so they mean nothing unless both began at zero.
Bit64u topdown_read()
{
    Bit64u slots = pmu.count[SLOTS], value = 0;

    for (unsigned n = 0; slots && n < pmu.generation->metrics(); n++)
        value |= ((pmu.metric_slots[n] * 255 + slots / 2) / slots & 0xff) << 8 * n;
    return value;
}

void topdown_write(Bit64u value)
{
    for (unsigned n = 0; n < METRICS; n++)
        pmu.metric_slots[n] = (value >> 8 * n & 0xff) * pmu.count[SLOTS] / 255;
}
