/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The commands that report on one host: host, check and capture. */
#include "cli/host-facts.h"
#include "cli/module.h"
#include "host/capture.h"
#include "report/host-json.h"
#include "report/host-text.h"
#include "verdict/goal.h"

static int print_structured(const struct invocation *call, const struct verdict *verdict,
                            int status)
{
    AUTO_BUFFER out = { 0 };
    struct error error;
    __typeof__(module_write_report) *write = report_write_json;

    if (call->option[OPTION_XML] && !(write = MODULE_FUNCTION("xml", module_write_report, &error)))
        return cli_fail("%s", error.message);
    out.failed = write(verdict, &out) < 0;
    return cli_print(&out, status);
}

int command_host(const struct invocation *call)
{
    AUTO_BUFFER out = { 0 };
    struct verdict verdict;
    struct error error;

    if (cli_load_verdict(call, &verdict, &error) < 0)
        return cli_fail("%s", error.message);
    if (call->option[OPTION_JSON] || call->option[OPTION_XML])
        return print_structured(call, &verdict, EXIT_YES);

    report_write_text(&verdict, &out);
    return cli_print(&out, EXIT_YES);
}

int command_check(const struct invocation *call)
{
    AUTO_BUFFER out = { 0 };
    enum state overall = STATE_YES;
    struct verdict verdict;
    struct error error;

    if (cli_load_verdict(call, &verdict, &error) < 0)
        return cli_fail("%s", error.message);

    for (size_t i = 0; i < call->argument_count; i++) {
        struct answer answer;
        struct goal goal;

        if (goal_find(call->arguments[i], &goal, &error) < 0)
            return cli_fail("%s", error.message);
        goal_answer(&goal, &verdict, &answer);
        overall = state_and(overall, answer.state);
        report_write_answer(goal.id, &answer, &out);
    }

    if (call->option[OPTION_JSON] || call->option[OPTION_XML])
        return print_structured(call, &verdict, cli_status(overall));
    return cli_print(&out, cli_status(overall));
}

int command_capture(const struct invocation *call)
{
    AUTO_BUFFER out = { 0 };
    struct facts facts;
    struct error error;

    if (cli_load_facts(call, &facts, &error) < 0)
        return cli_fail("%s", error.message);
    capture_write(&facts, &out);
    return cli_print(&out, EXIT_YES);
}
