/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/host-facts.h"

#include "cli/module.h"
#include "host/probe.h"

int cli_parse_cpudata(const char *name, const struct buffer *input, struct facts *facts,
                      struct error *error)
{
    cpudata_parser *parse = MODULE_FUNCTION("xml", module_parse_cpudata, error);

    return parse ? parse(name, input, facts, error) : -ELIBACC;
}

/* Without the daemon we still have an answer, so its absence is no error. */
static void ask_daemon(struct facts *facts)
{
    struct facts theirs;
    struct error error;

    if (!getenv("DBUS_SYSTEM_BUS_ADDRESS") && access("/run/dbus/system_bus_socket", F_OK) < 0)
        return;

    __typeof__(module_ask_daemon) *ask = MODULE_FUNCTION("bus", module_ask_daemon, &error);
    if (ask && ask(&theirs, &error) == 0)
        *facts = theirs;
}

const char *cli_find_bus_error(struct error *error)
{
    struct facts unused;

    *error = (struct error){ 0 };

    __typeof__(module_ask_daemon) *ask = MODULE_FUNCTION("bus", module_ask_daemon, error);
    if (ask)
        ask(&unused, error);
    return error->message;
}

void cli_probe_host(struct facts *facts)
{
    probe_host(facts);
    if (!facts->item[FACT_KVM_CPUID_1].read)
        ask_daemon(facts);
}

int cli_load_facts(const struct invocation *call, struct facts *facts, struct error *error)
{
    if (call->option[OPTION_FROM])
        return facts_load(call->option[OPTION_FROM], call->option[OPTION_KERNEL], cli_parse_cpudata,
                          facts, error);
    cli_probe_host(facts);
    return 0;
}

int cli_load_verdict(const struct invocation *call, struct verdict *verdict, struct error *error)
{
    struct facts facts;

    int r = cli_load_facts(call, &facts, error);
    if (r == 0)
        verdict_decide(&facts, verdict);
    return r;
}
