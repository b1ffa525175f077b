/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What an operator can do to a stored domain. These are pure functions. */

#include "policy/context.h"
#include "policy/translate.h"

/* All zeros decides again on what the domain asks for. */
struct edit {
    struct requests added;   /* in place of any of the same names */
    capability_set optional; /* its requirements among these become optional */
    bool revert;             /* take out the requests and our changes instead */
};

/* WORDS are as for requests_parse(), where a job stands for all that it needs. None is "pebs". */
int edit_parse_requests(char *const *words, size_t count, struct requests *requests,
                        struct error *error);

/* RESULT has no XML if it is refused, or if there is nothing to do. This uses DOMAIN up. */
int edit_apply(const struct edit *edit, struct domain *domain, const struct context *context,
               struct translation *result, struct error *error);

/* Whether a guest that was started as RUNNING differs from STORED in anything that we set. */
bool edit_needs_power_cycle(const struct domain *running, const struct domain *stored);
