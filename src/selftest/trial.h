/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The trials of `pebsprobe selftest`, and what was seen in each. Nothing here is interpreted. */

#include "host/facts.h"

/* In the order they run. On a stock KVM instructions:ppp faults, so it comes after the rest of
 * PEBS. */
enum trial {
    TRIAL_COUNTING,
    TRIAL_SAMPLING,
    TRIAL_LOADS,
    TRIAL_INSTRUCTIONS_PP,
    TRIAL_CYCLES_PP,
    TRIAL_BRANCHES_PP,
    TRIAL_DATA_ADDRESS,
    TRIAL_REGISTERS,
    TRIAL_LOAD_LATENCY,
    TRIAL_INSTRUCTIONS_PPP,
    TRIAL_LBR,
    TRIAL_OFFCORE,
    TRIAL_FRONTEND,
    TRIAL_TOPDOWN,
    TRIAL_PT,
    TRIAL_PEBS_VIA_PT,
    TRIAL_COUNT,
};

extern const char *const trial_names[TRIAL_COUNT];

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

/* Samples this process. It ends up pinned to one CPU. */
void trials_run(struct observations *observations);
