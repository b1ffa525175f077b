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
                                         capability_set missing, const struct requests *requests)
{
    enum capability needed = (enum capability)__builtin_ctz(missing);
    struct reasons obstacles = { 0 };

    /* What the host lacks comes first, since no change to the guest would help. */
    FOR_EACH_CAPABILITY_IN(each, missing)
        if (!host_has(inputs, each))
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

/* With kvmclock Linux gives perf no TSC, by which alone a trace's tasks are told apart. */
static struct job_answer blame_clock(const struct guest *result, const struct requests *requests)
{
    bool request_hides_it = result->kvmclock == STATE_UNKNOWN && !*result->cpu_argument &&
                            !request_wants(requests->policy[CAPABILITY_PT]);

    return job_answer_from(
        STATE_NO,
        &(struct reason){ REASON_KVMCLOCK,
                          .fix = request_hides_it ? request_fixes[CAPABILITY_PT] : NULL });
}

void decision_note_jobs(const struct inputs *inputs, const struct guest *result,
                        struct decision *decision)
{
    decision->gets = find_given(inputs, result);
    FOR_EACH_JOB(job) {
        capability_set needs = job_definitions[job].needs, missing = needs & ~decision->gets;
        struct job_answer *answer = &decision->job[job];

        *answer = missing ? explain_missing(inputs, job, missing, &decision->requests)
                          : inputs->host->job_limit[job];
        if (answer->state == STATE_YES && capability_in(needs, CAPABILITY_PT) &&
            result->kvmclock != STATE_NO)
            *answer = blame_clock(result, &decision->requests);
    }
}
