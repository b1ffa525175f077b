/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/doctor.h"

#include "base/file.h"
#include "cli/host-facts.h"
#include "cli/module.h"
#include "doctor/collect.h"

static int load(const char *path, struct facts *facts, struct setup *setup, struct error *error)
{
    const char *name = file_display_name(path);
    AUTO_BUFFER input = { 0 };

    int r = file_read(path, &input, error);
    if (r == 0)
        r = facts_parse(name, &input, NULL, cli_parse_cpudata, facts, error);
    return r < 0 ? r : setup_parse(name, &input, setup, error);
}

static void collect(struct facts *facts, struct setup *setup)
{
    struct error bus;

    cli_probe_host(facts);
    setup_collect(facts, cli_find_bus_error(&bus), setup);
}

int module_doctor(const struct invocation *call)
{
    const char *id = call->argument_count ? call->arguments[0] : NULL;
    struct check_results results;
    AUTO_BUFFER out = { 0 };
    struct facts facts;
    struct setup setup;
    struct error error;

    if (!call->option[OPTION_FROM])
        collect(&facts, &setup);
    else if (load(call->option[OPTION_FROM], &facts, &setup, &error) < 0)
        return cli_fail("%s", error.message);

    doctor_judge(&facts, &setup, id, &results);
    if (!results.count)
        return cli_fail("there is no check '%s'; 'pebsprobe doctor' shows them all", id);
    if (call->option[OPTION_JSON])
        doctor_write_json(&results, &facts, &setup, &out);
    else
        doctor_write_text(&results, &out);
    return cli_print(&out, cli_status(results.worst));
}
