/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/domains.h"

#include "cli/module.h"
#include "cli/planning.h"

int module_domains(const struct invocation *call)
{
    CLEANUP(context_clear) struct context forecast = { 0 }, defining = { 0 };
    bool fix = call->option[OPTION_FIX] != NULL;
    CLEANUP(survey_clear) struct survey survey = { 0 };
    AUTO_BUFFER out = { 0 };
    struct error error;

    /* Standard input can be read only once. */
    bool same_host = call->option[OPTION_FROM] != NULL;
    if ((fix &&
         planning_load(call, (struct context_options){ CONTEXT_DEFINE }, &defining, &error) < 0) ||
        (!(fix && same_host) &&
         planning_load(call, (struct context_options){ CONTEXT_FORECAST }, &forecast, &error) < 0))
        return cli_fail("%s", error.message);
    if (fix && virEventRegisterDefaultImpl() < 0)
        return cli_fail("%s", virGetLastErrorMessage());

    CLEANUP(connection_release)
    virConnect *connection = connection_open(call->option[OPTION_CONNECT], fix, &error);
    if (!connection)
        return cli_fail("%s", error.message);
    if (connection_is_remote(connection) && !call->option[OPTION_FROM])
        return cli_fail("the domains are on another host; give its capture with --from");

    const struct survey_options options = { fix && same_host ? &defining : &forecast,
                                            fix ? &defining : NULL,
                                            call->argument_count ? call->arguments[0] : NULL };
    if (survey_take(connection, &options, &survey, &error) < 0)
        return cli_fail("%s", error.message);
    (call->option[OPTION_JSON] ? domains_write_json : domains_write_text)(&survey, &out);
    return cli_print(&out, survey.is_sound ? EXIT_YES : EXIT_NO);
}
