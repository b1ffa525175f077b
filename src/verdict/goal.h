/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What a user asks about by name: a capability, or a job. */

#include "base/error.h"
#include "verdict/verdict.h"

struct goal {
    const char *id;
    int job; /* -1 for a capability */
    capability_set needs;
};

struct goal goal_of_capability(enum capability capability);
struct goal goal_of_job(enum job job);
int goal_find(const char *name, struct goal *goal, struct error *error);

/* With all that is in its way, and first what to deal with first. */
void goal_answer(const struct goal *goal, const struct verdict *verdict, struct answer *answer);
