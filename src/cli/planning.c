/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/planning.h"

#include <stdio.h>

#include "cli/host-facts.h"
#include "policy/policy-file.h"
#include "report/decision-text.h"

int planning_load(const struct invocation *call, struct policy *policy, struct verdict *verdict,
                  struct error *error)
{
    struct facts facts;

    int r = policy_load(call->option[OPTION_POLICY], policy);
    if (r == 0 && !call->option[OPTION_FROM])
        r = policy_load_capture(policy, &facts);
    if (r < 0) {
        *error = policy->error;
        return r;
    }
    if (r == 0)
        return cli_load_verdict(call, verdict, error);
    verdict_decide(&facts, verdict);
    return 0;
}

int planning_report(const struct decision *decision, const char *name, enum request_syntax syntax)
{
    AUTO_BUFFER text = { 0 };

    if (decision->outcome != OUTCOME_NOT_REQUESTED)
        decision_explain(decision, name, syntax, &text);
    fputs(buffer_text(&text), stderr);
    return decision->outcome == OUTCOME_REFUSED ? EXIT_NO : EXIT_YES;
}
