/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "state.h"

#include <stdio.h>
#include <systemd/sd-daemon.h>

#include "base/stamp.h"
#include "config.h"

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
    CLEANUP(context_clear) struct context fresh = { 0 };
    uint64_t stamp = stamp_policy(state);
    struct error error;

    if (!force && stamp == state->policy_stamp)
        return;
    state->policy_stamp = stamp;

    context_load(&(struct context_options){ CONTEXT_DEFINE, .live = &state->facts }, &fresh,
                 &error);
    if (!fresh.policy.broken || fresh.dry_run) {
        free(state->capture_path);
        state->capture_path = fresh.dry_run ? strdup(fresh.dry_run) : NULL;
    }
    state->policy_error = fresh.policy.error;
    if (fresh.policy.broken) {
        fprintf(stderr, SD_ERR "%s; %s\n", fresh.policy.error.message,
                state->has_good_policy ? "the last good policy stays in force"
                                       : "no domain is granted PEBS");
        if (state->has_good_policy)
            return;
    }

    context_clear(&state->defining);
    state->defining = fresh;
    state->has_good_policy = !fresh.policy.broken;
    fresh = (struct context){ 0 };
}

void daemon_state_update(struct daemon_state *state, bool force)
{
    update_host(state, force);
    update_policy(state, force);
    if (state->defining.host.source == SOURCE_LIVE)
        state->defining.host = state->verdict;
}

void daemon_state_clear(struct daemon_state *state)
{
    context_clear(&state->defining);
    free(TAKE(state->capture_path));
}
