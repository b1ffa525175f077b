/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which jobs work in one guest, and what is in the way of the others. */
#include "policy/rules.h"

static const char *const request_fixes[CAPABILITY_COUNT] = {
#define CAPABILITY(code, name, property, needs) "Add a request for " name ".",
#include "model/capabilities.inc"
};

static capability_set find_given(const struct inputs *inputs, const struct guest *result)
{
    struct inputs running = *inputs;
    capability_set given = 0;

    running.guest = result;
    if (has_obstacles(&running, CAPABILITY_COUNTERS))
        return 0;
    FOR_EACH_CAPABILITY(each)
        if (guest_is_configured_for(result, each) && host_has(inputs, each))
            given |= capability_bit(each);
    return given;
}

static struct job_answer explain_missing(const struct inputs *inputs, enum job job,
                                         const struct requests *requests)
{
    enum capability needed = job_definitions[job].needs;
    struct reasons obstacles = { 0 };

    /* What the host lacks comes first, since no change to the guest would help. */
    if (!host_has(inputs, needed))
        return inputs->host->job[job];
    if (inputs->host->job_limit[job].state != STATE_YES)
        return inputs->host->job_limit[job];

    find_obstacles(inputs, needed, &obstacles);
    reasons_add(&obstacles, capability_in(requests_wanted(requests), needed)
                                ? REASON_NOT_CONFIGURED
                                : REASON_NOT_REQUESTED);
    reasons_set_fix(&obstacles, REASON_NOT_REQUESTED, request_fixes[needed]);
    return job_answer_from(STATE_NO, &obstacles.item[0]);
}

void decision_note_jobs(const struct inputs *inputs, const struct guest *result,
                        struct decision *decision)
{
    decision->gets = find_given(inputs, result);
    FOR_EACH_JOB(job)
        decision->job[job] = capability_in(decision->gets, job_definitions[job].needs)
                                 ? inputs->host->job_limit[job]
                                 : explain_missing(inputs, job, &decision->requests);

    if (decision->job[JOB_TRACING].state == STATE_YES && result->kvmclock != STATE_NO) {
        struct reasons clock = { 0 };

        reasons_add(&clock, REASON_KVMCLOCK);
        if (result->kvmclock == STATE_UNKNOWN && !*result->cpu_argument &&
            !request_wants(decision->requests.policy[CAPABILITY_PT]))
            reasons_set_fix(&clock, REASON_KVMCLOCK, request_fixes[CAPABILITY_PT]);
        decision->job[JOB_TRACING] = job_answer_from(STATE_NO, &clock.item[0]);
    }
}
