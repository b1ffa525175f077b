/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A decision in words. */

#include "base/buffer.h"
#include "policy/decision.h"

/* Where the guest's requests are written, which the advice must match. */
enum request_syntax {
    SYNTAX_XML,
    SYNTAX_COMMAND_LINE,
    SYNTAX_REQUEST_LIST /* as for requests_parse() */
};

/* One line with no line end: the outcome for the guest NAME, and every reason with its fix. */
void decision_describe(const struct decision *decision, const char *name,
                       enum request_syntax syntax, struct buffer *out);

/* Such as "require" for pebs alone, and otherwise "pebs-mem=require lbr=optional". */
char *requests_describe(const struct requests *requests, char out[static 256]);

/* What the tier costs, in a few words each. Returns how many. */
#define COSTS_MAX 5
size_t decision_costs(const struct decision *decision, char costs[COSTS_MAX][64]);

/* A sentence for the jobs that work, and one for each fix, with SEPARATOR before each. */
void decision_describe_jobs(const struct decision *decision, const char *separator,
                            struct buffer *out);

/* The outcome, the jobs, the costs and the warnings, a line each, as a command prints them on
 * stderr. */
void decision_explain(const struct decision *decision, const char *name, enum request_syntax syntax,
                      struct buffer *out);
