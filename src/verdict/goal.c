/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verdict/goal.h"

#include "base/text.h"

struct goal goal_of_capability(enum capability capability)
{
    return (struct goal){ capability_names[capability], -1, capability_bit(capability) };
}

struct goal goal_of_job(enum job job)
{
    return (struct goal){ job_definitions[job].id, (int)job, job_definitions[job].needs };
}

int goal_find(const char *name, struct goal *goal, struct error *error)
{
    int capability = TEXT_LOOKUP(capability_names, name), job = job_find(name);

    if (capability < 0 && job < 0)
        return error_set(error, -EINVAL,
                         "unknown capability or job '%s'; 'pebsprobe --help' lists them", name);
    *goal = capability >= 0 ? goal_of_capability((enum capability)capability)
                            : goal_of_job((enum job)job);
    return 0;
}

void goal_answer(const struct goal *goal, const struct verdict *verdict, struct answer *answer)
{
    struct reasons all = { 0 };

    *answer = (struct answer){ STATE_YES, .measured = true };
    FOR_EACH_CAPABILITY_IN(each, goal->needs) {
        answer->state = state_and(answer->state, verdict->capability[each].state);
        answer->measured &= verdict->capability[each].measured;
        reasons_extend(&all, &verdict->capability[each].reasons);
    }
    if (goal->job >= 0) {
        const struct job_answer *job = &verdict->job[goal->job];
        const struct job_answer *limit = &verdict->job_limit[goal->job];

        answer->state = job->state;
        if (limit->state != STATE_YES)
            reasons_add_copy(&all, &(struct reason){ limit->reason, .fix = limit->fix });
        FOR_EACH_REASON(reason, &all)
            if (reason->code == job->reason)
                reasons_add_copy(&answer->reasons, reason);
    }
    reasons_extend(&answer->reasons, &all);
}
