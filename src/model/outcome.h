/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What becomes of a request, and how much of the PMU a guest ends up with. */

#include "model/capability.h"

enum outcome {
    OUTCOME_NOT_REQUESTED,
    OUTCOME_GRANTED,
    OUTCOME_DEGRADED,
    OUTCOME_OPTED_OUT,
    OUTCOME_REFUSED,
    OUTCOME_COUNT,
};

extern const char *const outcome_names[OUTCOME_COUNT];

enum tier {
    TIER_NONE,
    TIER_COUNTERS,
    TIER_LBR,
    TIER_PEBS,
    TIER_COUNT
};
extern const char *const tier_names[TIER_COUNT];

enum tier tier_of(capability_set capabilities);
