/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* KubeVirt's onDefineDomain hook. */
#include "policy/kubevirt.h"

#include "cli/module.h"
#include "cli/planning.h"
#include "host/node-capture.h"
#include "host/probe.h"

static void load_node(const struct invocation *call, const struct vmi *vmi, struct context *context,
                      struct reasons *trouble)
{
    struct facts facts;
    struct error error;

    if (!node_capture_load(call->option[OPTION_CAPTURE] ?: NODE_CAPTURE_PATH, &facts, trouble))
        return;
    context_load(&(struct context_options){ CONTEXT_FORECAST, call->option[OPTION_POLICY],
                                            .live = &facts, .own_qemu = true },
                 context, &error);
    /* A container sees its node's /proc/meminfo. A running guest's lock is in there already. */
    context->host.memory_held = vmi->running ? 0 : probe_memory_held();
}

int module_kubevirt(const struct invocation *call)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    CLEANUP(translation_clear) struct translation result = { 0 };
    CLEANUP(context_clear) struct context context = { 0 };
    struct reasons node_trouble = { 0 };
    AUTO_BUFFER input = { 0 };
    struct error error;
    struct vmi vmi;

    if (!call->option[OPTION_VMI] || !call->option[OPTION_DOMAIN])
        return cli_fail("usage: pebsprobe kubevirt [OPTION...] --vmi JSON --domain XML");
    if (vmi_parse(call->option[OPTION_VMI], &vmi, &error) < 0)
        return cli_fail("%s", error.message);

    buffer_puts(&input, call->option[OPTION_DOMAIN]);
    if (!requests_named(&vmi.requests))
        return cli_print(&input, EXIT_YES);

    load_node(call, &vmi, &context, &node_trouble);
    if (domain_parse("--domain", &input, &domain, &error) < 0 ||
        kubevirt_translate(&vmi, &domain, &context, &node_trouble, &result, &error) < 0)
        return cli_fail("%s", error.message);

    int status = planning_report(&result.decision, domain.name, SYNTAX_REQUEST_LIST);
    return status == EXIT_YES ? cli_print(&result.xml, EXIT_YES) : status;
}
