/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/explain.h"

#include "cli/cli.h"
#include "model/phrase.h"

int command_explain(const struct invocation *call)
{
    struct reasons found = { 0 };
    AUTO_BUFFER text = { 0 };
    AUTO_BUFFER out = { 0 };

    /* A message is often pasted without quotes. */
    for (size_t i = 0; i < call->argument_count; i++)
        buffer_printf(&text, "%s%s", i ? " " : "", call->arguments[i]);
    phrase_find_reasons(buffer_text(&text), &found);
    if (call->argument_count && !found.count)
        return cli_fail("unknown reason or message '%s'; 'pebsprobe explain' lists the reasons",
                        buffer_text(&text));

    if (call->option[OPTION_JSON])
        explain_write_json(&found, &out);
    else if (found.count)
        explain_write_found(&found, &out);
    else
        explain_write_list(&out);
    return cli_print(&out, EXIT_YES);
}
