/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* All that `pebsprobe verify` has seen on this host. Nothing here is interpreted. */

#include "host/perf-users.h"
#include "verdict/verdict.h"
#include "verify/isolation.h"

struct evidence {
    struct facts facts;
    struct verdict verdict;
    bool pmu_busy;     /* the mediated PMU has refused the guest */
    bool pebs_enabled; /* in any of the guests */

    struct measurement guest; /* of one that only halts */
    struct measurement capability[CAPABILITY_COUNT], isolation[ISOLATION_COUNT];

    /* Only if PEBS has given no records. */
    struct measurement other_counters, counting_loads;
    struct perf_users perf_users;
};

void evidence_collect(struct evidence *evidence);
