/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/translate.h"

#include "base/text.h"
#include "platform/libvirt/inspect.h"
#include "platform/libvirt/rewrite.h"
#include "xml/edit.h"

void translation_clear(struct translation *translation)
{
    buffer_clear(&translation->xml);
}

static bool describe_repeat(const struct domain *domain, char *where, size_t size)
{
    const xmlNode *repeat = item_find_repeat(domain);

    if (repeat)
        text_format(where, size, "<%s> on line %ld", repeat->name, xmlGetLineNo(repeat));
    return repeat != NULL;
}

/* Returns false, with the decision made, if there is no request that can be worked on. */
static bool has_usable_request(const struct domain *domain, struct decision *decision)
{
    char where[64];

    *decision = (struct decision){ 0 };
    if (*domain->misspelling)
        decision_refuse(decision, REASON_MISSPELLED, domain->misspelling);
    else if (domain_opted_in(domain) && describe_repeat(domain, where, sizeof(where)))
        decision_refuse(decision, REASON_REPEATED, where);
    else if (!domain_has_feature(domain) && domain->record.defect)
        decision_refuse(decision, REASON_RECORD_INVALID, domain->record.defect);
    return domain_opted_in(domain) && decision->outcome != OUTCOME_REFUSED;
}

void domain_add_requests(struct domain *domain, const struct requests *requests)
{
    FOR_EACH_CAPABILITY(each)
        if (requests->policy[each] != REQUEST_NONE) {
            item_write(domain, (enum item)each, request_names[requests->policy[each]],
                       POSITION_LAST);
            domain->features[each] = item_element(domain, (enum item)each);
            domain->requests.policy[each] = requests->policy[each];
        }
}

bool domain_make_optional(struct domain *domain, capability_set capabilities)
{
    bool any = false;

    FOR_EACH_CAPABILITY(each) {
        enum request *request = &domain->record.requests.policy[each];

        if (capability_in(capabilities, each) && request_wants(*request) &&
            *request != REQUEST_OPTIONAL) {
            *request = REQUEST_OPTIONAL;
            any = true;
        }
    }
    return any;
}

int domain_read_request(struct domain *domain, const struct policy *policy, struct guest *guest,
                        struct decision *decision)
{
    bool opted_in = has_usable_request(domain, decision);

    if (decision->outcome == OUTCOME_REFUSED ||
        !(domain_may_opt_in(domain) || policy_asks_by_name(policy, domain->name)))
        return 0;
    domain->intact = opted_in && domain_restore_request(domain);
    domain_inspect(domain, guest);
    guest->requests = domain->requests;
    if (!opted_in) /* it matters only if the policy asks on its behalf */
        describe_repeat(domain, guest->repeat, sizeof(guest->repeat));
    return domain->document.failed ? -ENOMEM : 1;
}

int domain_translate(struct domain *domain, const struct verdict *verdict,
                     const struct policy *policy, struct translation *translation,
                     struct error *error)
{
    struct guest guest;

    int r = domain_read_request(domain, policy, &guest, &translation->decision);
    if (r <= 0)
        return r < 0 ? error_no_memory(error) : 0;
    guest.renewed_at_reset = true;
    return domain_translate_guest(domain, &guest, verdict, policy, translation, error);
}

static int carry_out(struct domain *domain, const struct guest *guest,
                     const struct verdict *verdict, struct translation *translation,
                     struct error *error)
{
    const struct decision *decision = &translation->decision;
    struct record *record = &translation->record;

    if (!requests_named(&guest->requests)) {
        /* The policy has asked on its behalf. From here on it is like any other. */
        domain->record.requests = decision->requests;
        domain_restore_request(domain);
    }

    *record = (struct record){
        .requests = decision->requests,
        .tier = decision->tier,
        .source = verdict->source,
        .reasons = decision->reasons,
    };
    memcpy(record->outcomes, decision->outcomes, sizeof(record->outcomes));
    if (domain_apply(domain, &decision->plan, record) < 0)
        return error_set(error, -EINVAL,
                         "domain '%s': a value in <cpu> is longer than any that libvirt knows",
                         domain->name);

    /* The same decision again: leave the text as libvirt or the user has arranged it. */
    if (domain->intact && record_equal(record, &domain->record))
        buffer_append(&translation->xml, domain->document.text.data, domain->document.text.size);
    else if (document_write(&domain->document, &translation->xml) < 0)
        return error_no_memory(error);
    return translation->xml.failed ? error_no_memory(error) : 0;
}

int domain_translate_guest(struct domain *domain, const struct guest *guest,
                           const struct verdict *verdict, const struct policy *policy,
                           struct translation *translation, struct error *error)
{
    struct decision *decision = &translation->decision;

    decide_define(guest, verdict, policy, decision);
    if (decision->outcome == OUTCOME_REFUSED || decision->outcome == OUTCOME_NOT_REQUESTED)
        return 0;
    return carry_out(domain, guest, verdict, translation, error);
}

int domain_translate_for_boot(struct domain *domain, const struct verdict *verdict,
                              const struct policy *policy, struct translation *translation,
                              struct error *error)
{
    struct decision as_stored;
    struct guest request;

    domain_check_start(domain, verdict, policy, ARRIVAL_BOOT, &as_stored);
    if (!domain->record_node || domain_has_feature(domain)) {
        translation->decision = (struct decision){ 0 };
        return 0;
    }

    int r = domain_read_request(domain, policy, &request, &translation->decision);
    if (r < 0)
        return error_no_memory(error);
    request.renewed_at_reset = true;
    if (r > 0 && decide_fallback(&request, &as_stored, verdict, policy, &translation->decision))
        return carry_out(domain, &request, verdict, translation, error);
    translation->decision = as_stored;
    return 0;
}

int domain_reverse(struct domain *domain, struct translation *translation, struct error *error)
{
    if (!has_usable_request(domain, &translation->decision))
        return 0;

    domain_restore_request(domain);
    return document_write(&domain->document, &translation->xml) < 0 ? error_no_memory(error) : 0;
}

int domain_revert(struct domain *domain, struct translation *translation, struct error *error)
{
    if (!has_usable_request(domain, &translation->decision))
        return 0;

    domain_restore_request(domain);
    domain_remove_requests(domain);
    return document_write(&domain->document, &translation->xml) < 0 ? error_no_memory(error) : 0;
}

void domain_inspect_stored(const struct domain *domain, struct guest *guest)
{
    domain_inspect(domain, guest);
    guest->requests = domain->record.requests;
    guest->renewed_at_reset = true;

    /* Where we have hidden these for want of PEBS, they are not why it is missing. */
    if (guest_is_configured_for(guest, CAPABILITY_PEBS))
        return;
    if (domain->record.changes[ITEM_FEATURE_DS].made)
        guest->ds = STATE_UNKNOWN;
    if (domain->record.changes[ITEM_FEATURE_DTES64].made)
        guest->dtes64 = STATE_UNKNOWN;
}

void domain_check_start(const struct domain *domain, const struct verdict *verdict,
                        const struct policy *policy, enum arrival arrival,
                        struct decision *decision)
{
    struct guest guest;

    domain_inspect_stored(domain, &guest);
    decide_start(&guest, verdict, policy, arrival, decision);
}
