/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the guest does to prove each capability, and to look for the host's data. */

#include "verify/session.h"

/* NULL for a capability that a guest cannot show. */
extern trial_function *const capability_trials[CAPABILITY_COUNT];

/* For a guest with no records on stock KVM: whether it gets some on another counter, and counts at
 * all. */
trial_function try_other_counters, try_counting_loads;

enum isolation_check {
    ISOLATION_REGISTERS,
    ISOLATION_BRANCHES,
    ISOLATION_BRANCH_GROUP,
    ISOLATION_RECORDS,
    ISOLATION_MEMORY_GROUP,
    ISOLATION_TRACE,
    ISOLATION_COUNT,
};

extern const struct isolation_definition {
    const char *name;
    bool (*applies)(const struct session *session);
    trial_function *run;
    enum reason_code leak;
} isolation_definitions[ISOLATION_COUNT];
