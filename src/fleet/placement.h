/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Whether a host would take a domain: at a define, or in a live move if the guest is running. */

#include "base/error.h"
#include "policy/decision.h"

struct candidate {
    struct guest guest;
    bool running;
    const struct verdict *source; /* the host that it runs on, if that is known */
};

/* Fails for a domain that asks for nothing, or whose request cannot be understood. */
int candidate_load(const char *path, const struct policy *policy, struct candidate *candidate,
                   struct error *error);

/* "Unknown" is a refusal that rests on nothing but what could not be read. */
enum state candidate_place(const struct candidate *candidate, const struct verdict *host,
                           const struct policy *policy, struct decision *decision);
