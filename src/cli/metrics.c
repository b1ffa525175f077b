/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/host-facts.h"
#include "cli/module.h"
#include "doctor/collect.h"
#include "report/metrics-libvirt.h"

static void write_domains(const struct invocation *call, const struct facts *facts,
                          struct buffer *out)
{
    const struct context_options options = { CONTEXT_FORECAST, call->option[OPTION_POLICY],
                                             .live = facts };
    CLEANUP(context_clear) struct context context = { 0 };
    CLEANUP(survey_clear) struct survey survey = { 0 };
    struct error error;

    CLEANUP(connection_release)
    virConnect *connection = connection_open(call->option[OPTION_CONNECT], false, &error);
    bool is_up =
        connection && (call->option[OPTION_FROM] || !connection_is_remote(connection)) &&
        context_load(&options, &context, &error) == 0 &&
        survey_take(connection, &(struct survey_options){ &context }, &survey, &error) == 0;
    metrics_write_domains(is_up ? &survey : NULL, out);
}

/* Monitoring goes on whatever is broken, so what fails here is a metric too. */
void module_write_metrics(const struct invocation *call, const struct facts *facts,
                          struct buffer *out)
{
    struct check_results results;
    struct setup setup;
    struct error bus;

    write_domains(call, facts, out);
    if (call->option[OPTION_FROM])
        return;
    setup_collect(facts, cli_find_bus_error(&bus), &setup);
    doctor_judge(facts, &setup, NULL, &results);
    metrics_write_checks(&results, out);
}
