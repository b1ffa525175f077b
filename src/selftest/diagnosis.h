/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the observations mean: a pure function. */

#include "trial/observation.h"
#include "verdict/verdict.h"

struct finding {
    enum state state;
    const char *layer;      /* what is in the way; NULL if it works */
    struct reasons reasons; /* then exactly one */
};

struct diagnosis {
    char cpu[64];
    struct finding trial[TRIAL_COUNT];
    const struct finding *capability[CAPABILITY_COUNT]; /* the trial that decides it */
    struct reasons warnings;

    char operator_message[1024];    /* empty if there is nothing to ask for */
    const char *perf_record;        /* the best command that works */
    const char *perf_record_via_pt; /* or NULL */
};

void diagnose(const struct observations *observations, struct diagnosis *diagnosis);
