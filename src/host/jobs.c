/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/jobs.h"

#include "host/remedy.h"

static struct job_answer fails_for(const struct traits *host, enum state state,
                                   enum reason_code code)
{
    return job_answer_from(state, &(struct reason){ code, .fix = remedy_find(host, code) });
}

static bool model_has(const struct traits *host, unsigned flag)
{
    return host->model && host->model->flags & flag;
}

/* The watchdog takes the fixed counter for cycles, and the guest's last event then reads zero. */
static struct job_answer limit_by_watchdog(const struct traits *host)
{
    /* A dump is taken for a host with default settings. */
    enum state watchdog =
        host->facts->source == SOURCE_DUMP ? STATE_YES : facts_flag(host->facts, FACT_NMI_WATCHDOG);

    if (watchdog == STATE_UNKNOWN)
        return fails_for(host, STATE_UNKNOWN, REASON_FACT_UNREAD);
    return fails_for(host, state_of(watchdog == STATE_NO), REASON_NMI_WATCHDOG);
}

/* What can spoil a job in a guest that has the capability. */
static struct job_answer find_limit(const struct traits *host, enum job job)
{
    if (job == JOB_STAT_FULL)
        return limit_by_watchdog(host);
    if (job == JOB_PRECISE_LOADS && model_has(host, MODEL_SHORT_PERIOD_BUG) && !host->our_module)
        return fails_for(host, STATE_NO, REASON_SHORT_PERIOD);
    if (job == JOB_INSTRUCTIONS_PP && !host->our_adaptive &&
        !model_has(host, MODEL_BASIC_INSTRUCTIONS))
        return fails_for(host, STATE_NO, REASON_NO_ADAPTIVE);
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
    FOR_EACH_JOB(job)
    {
        const struct answer *needed = &verdict->capability[job_definitions[job].needs];

        verdict->job_limit[job] = find_limit(host, job);
        verdict->job[job] = needed->state == STATE_YES
                                ? verdict->job_limit[job]
                                : job_answer_from(needed->state, decisive_reason(host, needed));
    }
}
