/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A decision in words. */

#include "base/buffer.h"
#include "policy/decision.h"

/* How a domain says that it can do without PEBS. */
#define OPTIONAL_IN_XML "define it with <feature policy='optional' name='pebs'/>"

/*
 * One line with no line end: the outcome for the guest NAME, and every reason with its fix. WAY_OUT
 * says how to make the request optional.
 */
void decision_describe(const struct decision *decision, const char *name, const char *way_out,
                       struct buffer *out);

/* What the tier costs, in a few words each. Returns how many. */
#define COSTS_MAX 3
size_t decision_costs(const struct decision *decision, char costs[COSTS_MAX][64]);

/* The outcome, the costs and the warnings, a line each, as a command prints them on stderr. */
void decision_explain(const struct decision *decision, const char *name, const char *way_out,
                      struct buffer *out);
