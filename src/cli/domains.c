/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/domains.h"

#include "cli/module.h"
#include "cli/planning.h"
#include "report/changes.h"
#include "report/drain.h"

static int show(const struct invocation *call, virConnect *connection,
                const struct context *context, struct error *error)
{
    CLEANUP(context_clear) struct context forecast = { 0 };
    CLEANUP(survey_clear) struct survey survey = { 0 };
    struct survey_options options = { context, call->option[OPTION_FIX] ? context : NULL,
                                      call->arguments[0], .watch = true };
    AUTO_BUFFER out = { 0 };
    int r = 0;

    /* The policy's dry run holds for a define only. */
    if (options.defining && !call->option[OPTION_FROM]) {
        options.forecast = &forecast;
        r = planning_load(call, (struct context_options){ CONTEXT_FORECAST }, &forecast, error);
    }
    if (r < 0 || (r = survey_take(connection, &options, &survey, error)) < 0)
        return r;
    (call->option[OPTION_JSON] ? domains_write_json : domains_write_text)(&survey, &out);
    return cli_print(&out, survey.is_sound ? EXIT_YES : EXIT_NO);
}

static int change(const struct invocation *call, virConnect *connection,
                  const struct context *context, struct error *error)
{
    struct change_options options = { { .revert = call->option[OPTION_REVERT] },
                                      context,
                                      call->arguments[0],
                                      call->option[OPTION_DRY_RUN] };
    AUTO_BUFFER out = { 0 };
    struct changes_report report = { &options, .out = &out };

    if (call->option[OPTION_ENABLE] &&
        edit_parse_requests(call->arguments + 1, call->argument_count - 1, &options.edit.added,
                            error) < 0)
        return -EINVAL;

    changes_begin(&report, call->option[OPTION_JSON]);
    int failures = domains_change(connection, &options, changes_add, &report, error);
    changes_finish(&report);
    return failures < 0 ? failures : cli_print(&out, failures ? EXIT_NO : EXIT_YES);
}

static int plan_drain(const struct invocation *call, virConnect *connection,
                      const struct context *context, struct error *error)
{
    CLEANUP(drain_clear) struct drain drain = { context };
    AUTO_BUFFER out = { 0 };

    int r = drain_plan(connection, call->arguments, call->argument_count,
                       call->option[OPTION_KERNEL], &drain, error);
    if (r < 0)
        return r;

    int status = cli_status(drain_state(&drain));
    for (size_t i = 0; i < drain.fleet.problem_count; i++)
        status = cli_fail("%s", drain.fleet.problems[i].message);
    if (!drain_host_count(&drain))
        return error_set(error, -ENOENT, "no capture of another host was found");
    (call->option[OPTION_JSON] ? drain_write_json : drain_write_text)(&drain, &out);
    return cli_print(&out, status);
}

static const char *find_misuse(const struct invocation *call, bool changes)
{
    bool takes_list = call->option[OPTION_ENABLE] || call->option[OPTION_DRAIN];

    if (call->option[OPTION_DRY_RUN] && !changes)
        return "--dry-run goes with --enable, --refresh or --revert";
    if (call->option[OPTION_DRAIN] && !call->argument_count)
        return "usage: pebsprobe domains --drain FILE|DIR...";
    if ((takes_list || call->option[OPTION_REVERT]) && !call->argument_count)
        return "--enable and --revert take the name of a domain";
    return !takes_list && call->argument_count > 1 ? "name only one domain" : NULL;
}

int module_domains(const struct invocation *call)
{
    bool decides = call->option[OPTION_ENABLE] || call->option[OPTION_REFRESH];
    bool changes = decides || call->option[OPTION_REVERT];
    bool writes = (changes || call->option[OPTION_FIX]) && !call->option[OPTION_DRY_RUN];
    CLEANUP(context_clear) struct context context = { 0 };
    struct context_options options = { decides || call->option[OPTION_FIX] ? CONTEXT_DEFINE
                                                                           : CONTEXT_FORECAST };
    struct error error;

    if (find_misuse(call, changes))
        return cli_fail("%s", find_misuse(call, changes));
    if (planning_load(call, options, &context, &error) < 0)
        return cli_fail("%s", error.message);
    if (writes && virEventRegisterDefaultImpl() < 0)
        return cli_fail("%s", virGetLastErrorMessage());

    CLEANUP(connection_release)
    virConnect *connection = connection_open(call->option[OPTION_CONNECT], writes, &error);
    if (!connection)
        return cli_fail("%s", error.message);
    if (connection_is_remote(connection) && !call->option[OPTION_FROM])
        return cli_fail("the domains are on another host; give its capture with --from");

    int r = (changes                      ? change
             : call->option[OPTION_DRAIN] ? plan_drain
                                          : show)(call, connection, &context, &error);
    return r < 0 ? cli_fail("%s", error.message) : r;
}
