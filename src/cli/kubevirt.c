/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* KubeVirt's onDefineDomain hook. No hook runs at the start there, so this one judges that too. */
#include "cli/module.h"
#include "cli/planning.h"
#include "guest/kubevirt/domain.h"
#include "guest/libvirt/inspect.h"
#include "host/node-capture.h"
#include "host/probe.h"
#include "policy/translate.h"
#include "xml/edit.h"

static const struct platform_fix fixes[] = {
    { REASON_NOT_KVM, "Use an amd64 node with /dev/kvm, and turn useEmulation off." },
    { REASON_CONFIDENTIAL, "Remove spec.domain.launchSecurity." },
    { REASON_PMU_OFF, "Remove spec.domain.cpu.realtime." },
    { REASON_CPU_MODEL, "Set spec.domain.cpu.model to host-passthrough." },
    { REASON_FEATURE_OFF, "Take it out of spec.domain.cpu.features." },
    { REASON_SAVEABLE, "Take invtsc out of spec.domain.cpu.features, and reenlightenment out of "
                       "spec.domain.features.hyperv; or use a node whose KVM offers invtsc." },
    { REASON_VIRTIO_MEM, "Set spec.domain.memory.maxGuest to spec.domain.memory.guest." },
    { REASON_LOCK_EXCEEDS_HOST, "Lower spec.domain.memory.guest." },
    { REASON_LOCK_EXCEEDS_REST, "Lower spec.domain.memory.guest, or use another node." },
    { REASON_LIVE_MIGRATION, "Restart the VM in place of migrating it." },
    { REASON_NO_QEMU, "Do without pebs-migratable, since KubeVirt runs its own QEMU." },
    { REASON_FORBIDDEN, "Request disable in place of forbid to run here without it." },
    { REASON_MISSPELLED, "Ask with the annotation " VMI_ANNOTATION ", and take the request out of "
                         "spec.domain.cpu.features." },
    { 0 },
};

/* Holds the translated domain to the check of a start, and guards what it was granted. */
static int prepare_start(const struct vmi *vmi, const struct context *context,
                         struct translation *result, struct error *error)
{
    CLEANUP(domain_clear) struct domain translated = { 0 };
    struct decision start;
    struct guest guest;

    int r = domain_parse("the translated domain", &result->xml, &translated, error);
    if (r < 0)
        return r;
    domain_inspect(&translated, &guest);
    kubevirt_inspect(vmi, &translated, &guest);
    guest.requests = result->decision.requests;
    decide_start(&guest, &context->host, &context->policy, vmi->arrival, &start);
    if (start.outcome == OUTCOME_REFUSED)
        result->decision = start;
    if (result->decision.tier < TIER_LBR)
        return 0;

    kubevirt_add_guards(&translated, &guest.requests);
    buffer_clear(&result->xml);
    return document_write(&translated.document, &result->xml) < 0 ? error_no_memory(error) : 0;
}

static int judge(const struct invocation *call, const struct vmi *vmi, struct domain *domain,
                 struct translation *result, struct error *error)
{
    CLEANUP(context_clear) struct context context = { 0 };
    struct decision *decision = &result->decision;
    struct facts facts;
    struct guest guest;

    kubevirt_remove_guards(domain);
    domain_add_requests(domain, &vmi->requests);
    int r = domain_read_request(domain, &guest, decision);
    if (r <= 0)
        return r < 0 ? error_no_memory(error) : 0;
    kubevirt_inspect(vmi, domain, &guest);

    decision->requests = guest.requests;
    if (!node_capture_load(call->option[OPTION_CAPTURE] ?: NODE_CAPTURE_PATH, &facts,
                           &decision->reasons)) {
        decision_refuse(decision, decision->reasons.item[0].code, NULL);
        decision->optional_would_fail = true;
        return 0;
    }

    context_load(
        &(struct context_options){ CONTEXT_FORECAST, call->option[OPTION_POLICY], .live = &facts },
        &context, error);
    planning_use_stock_qemu(&context);
    /* A container sees its node's /proc/meminfo. A running guest's lock is in there already. */
    context.host.memory_held = vmi->running ? 0 : probe_memory_held();

    r = domain_translate_guest(domain, &guest, &context.host, &context.policy, result, error);
    return r < 0 || !result->xml.size ? r : prepare_start(vmi, &context, result, error);
}

int module_kubevirt(const struct invocation *call)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    CLEANUP(translation_clear) struct translation result = { 0 };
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

    if (domain_parse("--domain", &input, &domain, &error) < 0 ||
        judge(call, &vmi, &domain, &result, &error) < 0)
        return cli_fail("%s", error.message);

    planning_use_fixes(&result.decision, fixes);
    int status = planning_report(&result.decision, domain.name, SYNTAX_REQUEST_LIST);
    return status == EXIT_YES ? cli_print(&result.xml, EXIT_YES) : status;
}
