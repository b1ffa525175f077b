/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/planning.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/host-facts.h"

int planning_load(const struct invocation *call, struct context_options options,
                  struct context *context, struct error *error)
{
    options.policy = call->option[OPTION_POLICY];
    options.host_file = call->option[OPTION_FROM];
    options.kernel = call->option[OPTION_KERNEL];
    options.probe = cli_probe_host;

    int r = context_load(&options, context, error);
    if (!context->policy.broken || (options.use == CONTEXT_FORECAST && !options.policy))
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

int planning_check_input(const struct invocation *call, const char *path, struct error *error)
{
    if (text_equal(path, "-") && (text_equal(call->option[OPTION_FROM], "-") ||
                                  text_equal(call->option[OPTION_POLICY], "-")))
        return error_set(error, -EINVAL, "only one file can come from standard input");
    return 0;
}
