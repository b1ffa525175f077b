/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/planning.h"

#include <stdio.h>

#include "cli/host-facts.h"

int planning_load(const struct invocation *call, enum context_use use, struct context *context,
                  struct error *error)
{
    const struct context_options options = { use, call->option[OPTION_POLICY],
                                             call->option[OPTION_FROM], call->option[OPTION_KERNEL],
                                             cli_probe_host };

    int r = context_load(&options, context, error);
    if (!context->policy.broken || (use == CONTEXT_FORECAST && !options.policy))
        return r;
    *error = context->policy.error;
    return context->policy.broken;
}

int planning_report(const struct decision *decision, const char *name, enum request_syntax syntax)
{
    AUTO_BUFFER text = { 0 };

    if (decision->outcome != OUTCOME_NOT_REQUESTED)
        decision_explain(decision, name, syntax, &text);
    fputs(buffer_text(&text), stderr);
    return decision->outcome == OUTCOME_REFUSED ? EXIT_NO : EXIT_YES;
}
