/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The guests that a shutdown or the next boot of the host would harm. */
#include "base/text.h"
#include "doctor/collect.h"
#include "domains/audit.h"
#include "domains/names.h"
#include "host/forecast.h"

struct query {
    struct context context;
    bool has_shim;
};

static bool is_unsaveable(virDomain *handle, const struct query *query)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    struct audit audit = { 0 };
    struct error error;

    if (connection_fetch_domain(handle, 0, &domain, &error) == 0)
        domain_audit(&domain, &query->context, false, &audit);
    return audit.tier >= TIER_LBR && !audit.saveable;
}

static bool is_refused(virDomain *handle, const struct query *query)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    struct audit audit = { 0 };
    struct error error;

    if (connection_fetch_domain(handle, VIR_DOMAIN_XML_INACTIVE, &domain, &error) == 0)
        domain_audit(&domain, &query->context, query->has_shim, &audit);
    return audit.next_start == START_REFUSED;
}

static void name_guests(virConnect *libvirt, const struct facts *facts, const struct setup *setup,
                        bool (*test)(virDomain *, const struct query *),
                        char names[static SETUP_TEXT_SIZE])
{
    struct query query = { .has_shim = setup->shim_installed == STATE_YES };
    CLEANUP(domain_list_clear) struct domain_list domains = { 0 };
    struct name_list list = { names, SETUP_TEXT_SIZE };
    struct error error;

    context_load(&(struct context_options){ CONTEXT_FORECAST, .live = facts }, &query.context,
                 &error);
    connection_list_domains(libvirt, NULL, &domains, &error);
    FOR_EACH_HANDLE(handle, &domains)
        if (test(*handle, &query))
            name_list_add(&list, virDomainGetName(*handle));
    context_clear(&query.context);
}

void setup_collect_guests(virConnect *libvirt, const struct facts *facts, struct setup *setup)
{
    struct facts next = *facts;

    if (setup->shutdown_saves == STATE_YES)
        name_guests(libvirt, facts, setup, is_unsaveable, setup->unsaveable_guests);
    if (setup_loses_modules_at_boot(facts, setup)) {
        facts_with_stock_kernel(&next, setup->next_kernel);
        name_guests(libvirt, &next, setup, is_refused, setup->refused_next_boot);
    }
}
