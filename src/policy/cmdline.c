/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/cmdline.h"

int cmdline_check_start(const struct qemu_command *command, const char *const *rewritten,
                        const struct context *context, struct decision *decision,
                        struct error *error)
{
    struct qemu_command result;
    struct decision start;

    if (decision->outcome == OUTCOME_NOT_REQUESTED || decision->outcome == OUTCOME_REFUSED)
        return 0;
    int r = qemu_command_parse(rewritten, &result, error);
    if (r < 0)
        return r;

    /* The pebs=true that we hand on reads as a request. */
    result.guest.pebs_property |= decision->plan.pebs_property;
    result.guest.requests = decision->requests;
    result.guest.hugepage_memory = command->guest.hugepage_memory;
    decide_start(&result.guest, &context->host, &context->policy, result.arrival, &start);
    if (start.outcome == OUTCOME_REFUSED)
        *decision = start;
    else
        reasons_extend(&decision->warnings, &start.warnings);
    return 0;
}
