/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The policy engine: pure functions of a guest, a verdict and a policy. */

#include "guest/plan.h"
#include "model/platform-fix.h"
#include "policy/policy.h"
#include "verdict/verdict.h"

struct decision {
    enum outcome outcome; /* the worst of those below */
    struct requests requests;
    enum outcome outcomes[CAPABILITY_COUNT];
    enum tier tier;
    struct reasons reasons; /* why it is degraded or refused */
    struct reasons warnings;
    bool optional_would_fail; /* for the lowest tier, or since the guest is running already */

    /* The rest holds unless it is refused. */
    capability_set gets, leaks; /* and of those, what the policy lets it have despite a leak */
    struct job_answer job[JOB_COUNT];
    struct plan plan;
    uint64_t locked_bytes;
    bool saveable;            /* in the pebs and lbr tiers: invtsc does not block saving */
    bool movable;             /* it is saved and moved with its PEBS */
    bool our_qemu_would_help; /* it would be, if the host had our QEMU */
    bool renewed_at_reset;    /* nothing else would clear its PEBS registers */
    bool runs_outdated_qemu;
};

static inline bool decision_has_jobs(const struct decision *decision)
{
    return decision->outcome == OUTCOME_GRANTED || decision->outcome == OUTCOME_DEGRADED;
}

/* Chooses what to give, and plans the changes that lead to it. */
void decide_define(const struct guest *guest, const struct verdict *verdict,
                   const struct policy *policy, struct decision *decision);

/*
 * Whether a boot is to run with a definition of its own, since the stored one no longer suits the
 * host. AS_STORED is that one's start, and REQUEST the guest with our changes undone.
 */
bool decide_fallback(const struct guest *request, const struct decision *as_stored,
                     const struct verdict *verdict, const struct policy *policy,
                     struct decision *decision);

/* Holds a configuration that can no longer change against the host as it is. */
void decide_start(const struct guest *guest, const struct verdict *verdict,
                  const struct policy *policy, enum arrival arrival, struct decision *decision);

/* What decide_start() will say on a host that is known only from a file or a prediction. */
void decide_forecast(const struct guest *guest, const struct verdict *verdict,
                     const struct policy *policy, enum arrival arrival, struct decision *decision);

/* What a guest that runs gets and can do. Its reasons are what it has, and must not. */
void decide_running(const struct guest *guest, const struct verdict *verdict,
                    const struct policy *policy, struct decision *decision);

/* Refuses the guest as a whole. DETAIL may be NULL. */
void decision_refuse(struct decision *decision, enum reason_code code, const char *detail);

/* Puts a platform's own fixes in place of those for libvirt. */
void decision_use_fixes(struct decision *decision, const struct platform_fix *fixes);
