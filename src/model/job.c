/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/job.h"

#include <strings.h>

const struct job_definition job_definitions[JOB_COUNT] = {
#define JOB(code, id, name, command, needs) { id, name, command, needs },
#include "model/capabilities.inc"
};

static const struct program {
    const char *name;
    enum job job;
} programs[] = {
    { "perf2bolt", JOB_BOLT },        { "llvm-bolt", JOB_BOLT },
    { "llvm-profgen", JOB_AUTOFDO },  { "create_llvm_prof", JOB_AUTOFDO },
    { "create_gcov", JOB_AUTOFDO },   { "toplev.py", JOB_TOPLEV },
    { "papi_avail", JOB_PAPI },       { "papi_command_line", JOB_PAPI },
    { "likwid-perfctr", JOB_LIKWID },
};

int job_find(const char *text)
{
    FOR_EACH(job, job_definitions)
        if (!strcasecmp(text, job->id) || !strcasecmp(text, job->name) ||
            !strcasecmp(text, job->command))
            return (int)(job - job_definitions);
    FOR_EACH(program, programs)
        if (!strcasecmp(text, program->name))
            return (int)program->job;
    return -1;
}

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
