/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What people come to do in a guest. The table is capabilities.inc. */

#include "model/capability.h"
#include "model/reason.h"
#include "model/state.h"

enum job {
#define JOB(code, id, name, command, needs) JOB_##code,
#include "model/capabilities.inc"
    JOB_COUNT,
};

#define FOR_EACH_JOB(each) for (enum job each = 0; each < JOB_COUNT; each++)

struct job_definition {
    const char *id, *name, *command;
    capability_set needs;
};

extern const struct job_definition job_definitions[JOB_COUNT];

/* The job with this id, name, command or program, in any case; or -1. */
int job_find(const char *text);

struct job_answer {
    enum state state;
    enum reason_code reason; /* unless the state is yes: the one to deal with, and its fix */
    const char *fix;
};

struct job_answer job_answer_from(enum state state, const struct reason *reason);
size_t jobs_count_working(const struct job_answer jobs[static JOB_COUNT]);
