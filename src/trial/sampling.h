/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Events can open and stay silent, or sample the wrong thing. So each is judged by its samples. */

#include "trial/observation.h"
#include "trial/workload.h"

#define ALL_LOADS 0x81d0 /* MEM_INST_RETIRED.ALL_LOADS: basic PEBS has it on every generation */

/* The periods are prime, so that the samples do not fall in step with the loop. */
#define HARDWARE_EVENT(name, period, precision)                                            \
    .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name, .sample_period = (period), \
    .precise_ip = (precision)
#define PRECISE_LOADS \
    .type = PERF_TYPE_RAW, .config = ALL_LOADS, .sample_period = 2003, .precise_ip = 2

struct sample {
    bool exact;
    uint64_t ip;
    const uint64_t *rest; /* the fields after the IP */
};

struct sampling {
    struct perf_event_attr attributes;
    bool (*is_right)(const struct sample *sample);
    uint64_t leader; /* a raw event that must lead the group, or 0 */
};

bool sample_is_in_loop(const struct sample *sample);
bool sample_is_exactly_in_loop(const struct sample *sample);
bool sample_is_on_the_load(const struct sample *sample);
bool sample_has_address(const struct sample *sample);

/* These return a negative errno if their events do not open. */
int sampling_try(const struct sampling *sampling, struct observation *observation);
int sampling_try_trace(bool with_pebs, struct observation *observation);
