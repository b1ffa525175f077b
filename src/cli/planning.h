/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the commands that decide for a guest have in common. */

#include "cli/cli.h"
#include "report/decision-text.h"

/* Loads the policy, and the host to decide for: --from, else the dry run's, else this one. */
int planning_load(const struct invocation *call, struct policy *policy, struct verdict *verdict,
                  struct error *error);

/* Tells the decision on stderr, and returns the exit status for it. */
int planning_report(const struct decision *decision, const char *name, enum request_syntax syntax);
