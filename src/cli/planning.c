/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/planning.h"

#include <stdio.h>

#include "base/text.h"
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

int planning_check_input(const struct invocation *call, const char *path, struct error *error)
{
    if (text_equal(path, "-") && (text_equal(call->option[OPTION_FROM], "-") ||
                                  text_equal(call->option[OPTION_POLICY], "-")))
        return error_set(error, -EINVAL, "only one file can come from standard input");
    return 0;
}

void planning_use_stock_qemu(struct context *context)
{
    struct answer *migratable = &context->host.capability[CAPABILITY_PEBS_MIGRATABLE];

    context->host.emulator.has_pebs = STATE_NO;
    migratable->state = STATE_NO;
    reasons_add(&migratable->reasons, REASON_NO_QEMU);
}

void planning_use_fixes(struct decision *decision, const struct platform_fix *fixes)
{
    for (; fixes->text; fixes++) {
        reasons_set_fix(&decision->reasons, fixes->reason, fixes->text);
        reasons_set_fix(&decision->warnings, fixes->reason, fixes->text);
        FOR_EACH(job, decision->job)
            if (job->state != STATE_YES && job->reason == fixes->reason)
                job->fix = fixes->text;
    }
}
