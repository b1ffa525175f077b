/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The policy engine: pure functions of a guest, a verdict and a policy. */

#include "guest/plan.h"
#include "host/verdict.h"
#include "policy/policy.h"

struct decision {
    enum outcome outcome; /* the worst of those below */
    struct requests requests;
    enum outcome outcomes[CAPABILITY_COUNT];
    enum tier tier;
    struct reasons reasons; /* why it is degraded or refused */
    struct reasons warnings;
    bool optional_would_fail; /* for the lowest tier, or since the guest is running already */

    struct plan plan;
    uint64_t locked_bytes;
    bool saveable;            /* in the pebs and lbr tiers: invtsc does not block saving */
    bool movable;             /* it is saved and moved with its PEBS */
    bool our_qemu_would_help; /* it would be, if the host had our QEMU */
};

/* Chooses what to give, and plans the changes that lead to it. */
void decide_define(const struct guest *guest, const struct verdict *verdict,
                   const struct policy *policy, struct decision *decision);

/* Holds a configuration that can no longer change against the host as it is. */
void decide_start(const struct guest *guest, const struct verdict *verdict,
                  const struct policy *policy, enum arrival arrival, struct decision *decision);

/* What decide_start() will say on a host that is known only from a file or a prediction. */
void decide_forecast(const struct guest *guest, const struct verdict *verdict,
                     const struct policy *policy, enum arrival arrival, struct decision *decision);

/* Refuses the guest as a whole. DETAIL may be NULL. */
void decision_refuse(struct decision *decision, enum reason_code code, const char *detail);
