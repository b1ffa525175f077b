/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/outcome.h"

const char *const outcome_names[OUTCOME_COUNT] = { "not-requested", "granted", "degraded",
                                                   "opted-out", "refused" };
const char *const tier_names[TIER_COUNT] = { "none", "counters", "lbr", "pebs" };

enum tier tier_of(capability_set capabilities)
{
    if (capability_in(capabilities, CAPABILITY_PEBS))
        return TIER_PEBS;
    if (capability_in(capabilities, CAPABILITY_LBR))
        return TIER_LBR;
    return capability_in(capabilities, CAPABILITY_COUNTERS) ? TIER_COUNTERS : TIER_NONE;
}
