/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/job.h"

const struct job_definition job_definitions[JOB_COUNT] = {
#define JOB(code, id, name, command, needs) { id, name, command, CAPABILITY_##needs },
#include "model/capabilities.inc"
};

struct job_answer job_answer_from(enum state state, const struct reason *reason)
{
    return (struct job_answer){ state, reason->code, reason_fix(reason) };
}

size_t jobs_count_working(const struct job_answer jobs[static JOB_COUNT])
{
    size_t count = 0;

    FOR_EACH_JOB(job)
        count += jobs[job].state == STATE_YES;
    return count;
}
