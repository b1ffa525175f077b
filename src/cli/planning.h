/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the commands that decide for a guest have in common. */

#include "cli/cli.h"
#include "policy/context.h"
#include "report/decision-text.h"

/* The context that the options name. A broken policy is an error, but for the system's in a
 * forecast. */
int planning_load(const struct invocation *call, struct context_options options,
                  struct context *context, struct error *error);

/* Tells the decision on stderr, and returns the exit status for it. */
int planning_report(const struct decision *decision, const char *name, enum request_syntax syntax);

/* Fails if an option would read standard input, and PATH does too. */
int planning_check_input(const struct invocation *call, const char *path, struct error *error);
