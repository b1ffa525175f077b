/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "state.h"

#include <stdio.h>
#include <systemd/sd-daemon.h>

#include "base/stamp.h"
#include "config.h"
#include "policy/policy-file.h"

static void update_host(struct daemon_state *state, bool force)
{
    /* Stamped first, so that a change during the probe shows at the next poll. */
    uint64_t stamp = probe_stamp();
    enum state before = state->verdict.capability[CAPABILITY_PEBS].state;

    /* KVM may have been out of reach only for a moment, and then asking again costs little. */
    if (!force && stamp == state->host_stamp && state->facts.item[FACT_KVM_CPUID_1].read)
        return;
    state->host_stamp = stamp;
    probe_host(&state->facts);
    verdict_decide(&state->facts, &state->verdict);

    const struct answer *pebs = &state->verdict.capability[CAPABILITY_PEBS];
    if (force || pebs->state != before)
        fprintf(stderr, SD_INFO "PEBS for guests: %s (%s) %s\n", state_names[pebs->state],
                answer_basis(pebs), pebs->reasons.count ? reason_id(&pebs->reasons.item[0]) : "");
}

static uint64_t stamp_policy(const struct daemon_state *state)
{
    uint64_t stamp = stamp_file(STAMP_START, POLICY_PATH);

    return state->capture_path ? stamp_file(stamp, state->capture_path) : stamp;
}

static void update_policy(struct daemon_state *state, bool force)
{
    CLEANUP(policy_clear) struct policy policy = { 0 };
    uint64_t stamp = stamp_policy(state);
    struct facts facts;

    if (!force && stamp == state->policy_stamp)
        return;
    state->policy_stamp = stamp;

    int r = policy_load(NULL, &policy);
    if (r == 0) {
        free(state->capture_path);
        state->capture_path = policy.capture ? strdup(policy.capture) : NULL;
        r = policy_load_capture(&policy, &facts);
    }
    state->policy_error = policy.error;
    if (r < 0) {
        fprintf(stderr, SD_ERR "%s; %s\n", policy.error.message,
                state->has_good_policy ? "the last good policy stays in force"
                                       : "no domain is granted PEBS");
        if (state->has_good_policy)
            return;
    }

    struct policy previous = state->policy;
    state->policy = policy;
    policy = previous;
    state->has_good_policy = r >= 0;
    state->has_dry_run = r > 0;
    if (state->has_dry_run)
        verdict_decide(&facts, &state->dry_run);
}

void daemon_state_update(struct daemon_state *state, bool force)
{
    update_host(state, force);
    update_policy(state, force);
}

void daemon_state_clear(struct daemon_state *state)
{
    policy_clear(&state->policy);
    free(TAKE(state->capture_path));
}
