/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/explain.h"

#include "cli/host-facts.h"
#include "explain/phrase.h"
#include "host/perf-users.h"

static int explain(const struct invocation *call, const char *text, struct explanation *explanation,
                   struct error *error)
{
    struct facts facts;

    /* A message of our own says exactly what it means. */
    phrase_find_ids(text, &explanation->causes);
    if (explanation->causes.count)
        return 0;

    explanation->job = job_find(text);
    if (explanation->job >= 0)
        causes_of_job((enum job)explanation->job, &explanation->causes);
    else
        phrase_find_causes(text, &explanation->causes);
    if (!explanation->causes.count)
        return error_set(
            error, -EINVAL,
            "unknown reason, job or message '%s'; 'pebsprobe explain' lists the reasons", text);

    int r = cli_load_facts(call, &facts, error);
    if (r == 0)
        explanation_rank(explanation, &facts,
                         facts.source == SOURCE_LIVE && perf_users_find().count);
    return r;
}

int command_explain(const struct invocation *call)
{
    struct explanation explanation = { .job = -1 };
    AUTO_BUFFER text = { 0 };
    AUTO_BUFFER out = { 0 };
    struct error error;

    /* A message is often pasted without quotes. */
    for (size_t i = 0; i < call->argument_count; i++)
        buffer_printf(&text, "%s%s", i ? " " : "", call->arguments[i]);
    if (call->argument_count && explain(call, buffer_text(&text), &explanation, &error) < 0)
        return cli_fail("%s", error.message);

    (call->option[OPTION_JSON] ? explain_write_json : explain_write_text)(&explanation, &out);
    return cli_print(&out, EXIT_YES);
}
