/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What was seen in each trial of `pebsprobe selftest`. Nothing here is interpreted. */

#include "host/facts.h"

enum trial {
#define TRIAL(code, name) TRIAL_##code,
#include "model/capabilities.inc"
    TRIAL_COUNT,
};

struct observation {
    int error;      /* the errno if the event could not be set up */
    uint64_t seen;  /* samples; events when counting; branches in a trace */
    uint64_t right; /* how many of those are what the workload did */
};

struct observations {
    struct facts facts;
    char hypervisor[16]; /* empty on bare metal */
    char pmu_name[32];   /* what the kernel takes the CPU for */
    int paranoid, max_precise;
    struct observation trial[TRIAL_COUNT];

    /* How many of a group of ordinary events took no samples, before the trials and after. */
    int silent_before, silent_after;
};
