/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What follows from a fleet: its pools, the order of its blockers, and its totals. */

#include "fleet/fleet.h"

struct pool {
    struct likeness likeness;
    size_t hosts;
};

struct analysis {
    struct pool *pools; /* pool N is at index N - 1 */
    size_t pool_count;
    size_t hosts[STATE_COUNT]; /* by their answer for the goal */
    enum state has_goal;

    /* For the domain, if one is being placed. */
    size_t outcomes[OUTCOME_COUNT], takers[STATE_COUNT];
    enum state has_place;
};

/* Also numbers the members' pools, and sorts them by verdict, and the tallies by weight. */
int fleet_analyse(struct fleet *fleet, struct analysis *analysis);
void analysis_clear(struct analysis *analysis);
