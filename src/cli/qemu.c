/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <sys/resource.h>

#include "base/shell.h"
#include "base/text.h"
#include "cli/module.h"
#include "cli/planning.h"
#include "platform/cmdline/huge-pages.h"
#include "platform/cmdline/rewrite.h"
#include "policy/cmdline.h"
#include "report/decision-json.h"

static int print_command(const char *const *argv)
{
    AUTO_BUFFER out = { 0 };

    for (; *argv; argv++) {
        shell_quote(*argv, &out);
        buffer_puts(&out, argv[1] ? " " : "\n");
    }
    return cli_print(&out, EXIT_YES);
}

static int print_json(const char *const *argv, const struct decision *decision, const char *name,
                      const struct verdict *verdict)
{
    struct json_builder json = decision_begin_json(decision, name, verdict);
    bool refused = decision->outcome == OUTCOME_REFUSED;
    json_object *list = json_add_array(&json, json.root, "command");
    AUTO_BUFFER out = { 0 };

    for (; !refused && *argv; argv++)
        json_add_string(&json, list, NULL, text_is_utf8(*argv) ? *argv : PRINTABLE(*argv));
    json_finish(&json, &out);
    return cli_print(&out, refused ? EXIT_NO : EXIT_YES);
}

static int execute(const char *const *argv, bool locks)
{
    struct rlimit limit;

    if (locks && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
    execvp(argv[0], (char *const *)argv);
    return cli_fail("cannot run %s: %s", argv[0], strerror(errno));
}

/* What execute() can raise the limit to; 0 for none. Root has CAP_IPC_LOCK, and so no limit. */
static uint64_t lock_limit(void)
{
    struct rlimit limit;

    if (geteuid() == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) < 0 || limit.rlim_max == RLIM_INFINITY)
        return 0;
    return limit.rlim_max ? limit.rlim_max : 1;
}

int module_qemu(const struct invocation *call)
{
    CLEANUP(context_clear) struct context context = { 0 };
    CLEANUP(qemu_rewrite_clear) struct qemu_rewrite rewrite = { 0 };
    bool printing = call->option[OPTION_PRINT] != NULL;
    struct decision decision = { 0 };
    struct qemu_command command;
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
        command.guest.hard_limit = printing ? 0 : lock_limit();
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

    if (call->option[OPTION_JSON])
        return print_json(rewrite.argv, &decision, command.guest.name, &context.host);
    if (planning_report(&decision, command.guest.name, SYNTAX_COMMAND_LINE) != EXIT_YES)
        return EXIT_NO;
    return printing ? print_command(rewrite.argv)
                    : execute(rewrite.argv, decision.tier == TIER_PEBS);
}
