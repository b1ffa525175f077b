/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The checks that look for the host's data in the guest. */

#include "trial/session.h"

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
