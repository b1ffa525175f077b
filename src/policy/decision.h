/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The policy engine: pure functions of a guest, a verdict and a policy. */

#include "host/verdict.h"
#include "guest/guest.h"
#include "policy/policy.h"

enum outcome {
    OUTCOME_NOT_REQUESTED,
    OUTCOME_GRANTED,
    OUTCOME_DEGRADED,
    OUTCOME_OPTED_OUT,
    OUTCOME_REFUSED,
    OUTCOME_COUNT,
};

extern const char *const outcome_names[OUTCOME_COUNT];

/* What must change in the guest's configuration. */
struct plan {
    bool passthrough, enable_pmu, lock, hide_ds, hide_dtes64;
    enum state migratable; /* STATE_UNKNOWN leaves it */
};

struct decision {
    enum outcome outcome;
    enum request request;
    enum tier tier;
    struct reasons reasons; /* why it is degraded or refused */
    struct reasons warnings;
    bool below_lowest_tier; /* the policy would refuse it as optional too */

    struct plan plan;
    uint64_t locked_bytes;
    bool saveable; /* in the pebs and lbr tiers: invtsc does not block saving */
};

/* How a guest that is about to run got here. */
enum arrival {
    ARRIVAL_BOOT,
    ARRIVAL_RESTORE,
    ARRIVAL_LIVE_MIGRATION
};

/* Chooses a tier, and plans the changes that lead to it. */
void decide_define(const struct guest *guest, const struct verdict *verdict,
                   const struct policy *policy, struct decision *decision);

/* Holds a configuration that can no longer change against the host as it is. */
void decide_start(const struct guest *guest, const struct verdict *verdict,
                  const struct policy *policy, enum arrival arrival, struct decision *decision);

void decision_refuse(struct decision *decision, enum reason_code code, const char *detail);
