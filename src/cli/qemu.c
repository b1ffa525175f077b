/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/shell.h"
#include "cli/module.h"
#include "cli/planning.h"
#include "platform/cmdline/huge-pages.h"
#include "platform/cmdline/lock-limit.h"
#include "platform/cmdline/rewrite.h"
#include "policy/cmdline.h"
#include "report/decision-json.h"

int module_qemu(const struct invocation *call)
{
    CLEANUP(context_clear) struct context context = { 0 };
    CLEANUP(qemu_rewrite_clear) struct qemu_rewrite rewrite = { 0 };
    bool printing = call->option[OPTION_PRINT] != NULL;
    struct decision decision = { 0 };
    struct qemu_command command;
    AUTO_BUFFER out = { 0 };
    struct error error;

    if (!printing && (call->option[OPTION_FROM] || call->option[OPTION_JSON]))
        return cli_fail(
            "--from and --json go with --print; a guest that runs is held against this host");

    int r = qemu_command_parse((const char *const *)call->arguments, &command, &error);
    if (r == 0)
        r = qemu_command_check_request(&command, &error);
    if (r == 0 && requests_named(&command.guest.requests)) {
        r = planning_load(call,
                          (struct context_options){ printing ? CONTEXT_DEFINE : CONTEXT_START },
                          &context, &error);
        command.guest.hard_limit = printing ? 0 : lock_limit_highest();
        command.guest.hugepage_memory = printing ? 0 : qemu_command_probe_huge_pages(&command);
        if (r == 0)
            decide_define(&command.guest, &context.host, &context.policy, &decision);
    }
    if (r == 0 && qemu_command_rewrite(&command, &decision.plan, &rewrite) < 0)
        r = error_no_memory(&error);
    if (r == 0 && !printing)
        r = cmdline_check_start(&command, rewrite.argv, &context, &decision, &error);
    if (r != 0)
        return cli_fail("%s", error.message);

    if (call->option[OPTION_JSON]) {
        decision_write_command_json(&decision, command.guest.name, &context.host, rewrite.argv,
                                    &out);
        return cli_print(&out, decision.outcome == OUTCOME_REFUSED ? EXIT_NO : EXIT_YES);
    }
    if (planning_report(&decision, command.guest.name, SYNTAX_COMMAND_LINE) != EXIT_YES)
        return EXIT_NO;
    if (printing) {
        shell_write_line(rewrite.argv, &out);
        return cli_print(&out, EXIT_YES);
    }
    if (decision.tier == TIER_PEBS)
        lock_limit_raise();
    execvp(rewrite.argv[0], (char *const *)rewrite.argv);
    return cli_fail("cannot run %s: %s", rewrite.argv[0], strerror(errno));
}
