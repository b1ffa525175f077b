/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the daemon knows, kept current by polling: neither sysfs nor procfs tells of changes. */

#include "host/probe.h"
#include "policy/context.h"
#include "verdict/verdict.h"

struct daemon_state {
    struct facts facts;
    struct verdict verdict;
    uint64_t host_stamp;

    struct context defining;   /* for Evaluate, with the last good policy */
    struct error policy_error; /* empty while the file is in force */
    char *capture_path;        /* watched even while it keeps the policy from loading */
    uint64_t policy_stamp;
    bool has_good_policy;
};

/* Probes and loads again what has changed, or with FORCE everything. */
void daemon_state_update(struct daemon_state *state, bool force);
void daemon_state_clear(struct daemon_state *state);
