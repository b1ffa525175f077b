/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verdict/jobs.h"

#include "capability/definition.h"
#include "verdict/remedy.h"

static struct job_answer find_limit(const struct traits *host, enum job job)
{
    FOR_EACH_CAPABILITY_IN(each, job_definitions[job].needs) {
        const struct capability_definition *needed = capability_definitions[each];
        const struct job_limit limit =
            needed->limit ? needed->limit(host, job) : (struct job_limit){ STATE_YES };

        if (limit.state != STATE_YES)
            return job_answer_from(
                limit.state,
                &(struct reason){ limit.reason, .fix = remedy_find(host, limit.reason) });
    }
    return (struct job_answer){ STATE_YES };
}

/* The first, unless mending that would only uncover one that this host can never get past. */
static const struct reason *decisive_reason(const struct traits *host, const struct answer *answer)
{
    if (!remedy_takes_other_host(host, REASON_NO_ADAPTIVE))
        FOR_EACH_REASON(reason, &answer->reasons)
            if (remedy_takes_other_host(host, reason->code))
                return reason;
    return &answer->reasons.item[0];
}

void jobs_decide(const struct traits *host, struct verdict *verdict)
{
    FOR_EACH_JOB(job) {
        struct job_answer *answer = &verdict->job[job];
        enum state worst = STATE_YES;

        *answer = verdict->job_limit[job] = find_limit(host, job);
        FOR_EACH_CAPABILITY_IN(each, job_definitions[job].needs) {
            const struct answer *needed = &verdict->capability[each];

            if (state_and(worst, needed->state) == worst)
                continue;
            worst = needed->state;
            *answer = job_answer_from(worst, decisive_reason(host, needed));
        }
    }
}
