/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/kubevirt.h"

#include "platform/kubevirt/domain.h"
#include "platform/libvirt/inspect.h"
#include "xml/edit.h"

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

int kubevirt_translate(const struct vmi *vmi, struct domain *domain, const struct context *context,
                       const struct reasons *node_trouble, struct translation *result,
                       struct error *error)
{
    struct decision *decision = &result->decision;
    struct guest guest;

    kubevirt_remove_guards(domain);
    domain_add_requests(domain, &vmi->requests);
    int r = domain_read_request(domain, &context->policy, &guest, decision);
    if (r < 0)
        return error_no_memory(error);

    if (r > 0 && node_trouble->count) {
        decision->requests = guest.requests;
        decision->reasons = *node_trouble;
        decision_refuse(decision, node_trouble->item[0].code, NULL);
        decision->optional_would_fail = true;
    } else if (r > 0) {
        kubevirt_inspect(vmi, domain, &guest);
        r = domain_translate_guest(domain, &guest, &context->host, &context->policy, result, error);
        if (r == 0 && result->xml.size)
            r = prepare_start(vmi, context, result, error);
    }
    decision_use_fixes(decision, kubevirt_fixes);
    return r < 0 ? r : 0;
}
