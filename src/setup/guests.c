/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/guests.h"

#include "domains/fix.h"
#include "domains/names.h"
#include "policy/translate.h"

/* The host with our modules and our QEMU, and without. */
struct hosts {
    struct context before, after;
    capability_set lost;
};

static void hosts_clear(struct hosts *hosts)
{
    context_clear(&hosts->before);
    context_clear(&hosts->after);
}

static int hosts_load(const struct facts *facts, struct hosts *hosts, struct error *error)
{
    context_load(&(struct context_options){ CONTEXT_DEFINE, .live = facts, .ours = STATE_YES },
                 &hosts->before, error);
    context_load(&(struct context_options){ CONTEXT_DEFINE, .live = facts, .ours = STATE_NO },
                 &hosts->after, error);
    FOR_EACH_CAPABILITY(each)
        if (hosts->before.host.capability[each].state == STATE_YES &&
            hosts->after.host.capability[each].state != STATE_YES)
            hosts->lost |= capability_bit(each);
    *error = hosts->after.policy.error;
    return hosts->after.policy.broken;
}

static bool is_refused(const struct domain *domain, const struct context *context)
{
    struct decision decision;
    struct guest guest;

    domain_inspect_stored(domain, &guest);
    decide_forecast(&guest, &context->host, &context->policy, ARRIVAL_BOOT, &decision);
    return decision.outcome == OUTCOME_REFUSED;
}

static bool depends_on_ours(const struct domain *domain, const struct hosts *hosts)
{
    struct guest guest;

    domain_inspect_stored(domain, &guest);
    return domain->record_node &&
           (guest.emulator == EMULATOR_OURS ||
            (is_refused(domain, &hosts->after) && !is_refused(domain, &hosts->before)));
}

/* Fills DOMAIN with its stored definition. */
static bool is_dependent(virDomain *handle, const struct hosts *hosts, struct domain *domain)
{
    struct error error;

    return virDomainIsPersistent(handle) == 1 &&
           connection_fetch_domain(handle, VIR_DOMAIN_XML_INACTIVE, domain, &error) == 0 &&
           depends_on_ours(domain, hosts);
}

static bool must_change(virDomain *handle, const void *hosts)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };

    return is_dependent(handle, hosts, &domain);
}

static bool must_relax(virDomain *handle, const void *data)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    const struct hosts *hosts = data;

    return is_dependent(handle, hosts, &domain) && domain_make_optional(&domain, hosts->lost);
}

static bool is_stuck(virDomain *handle, const void *data)
{
    CLEANUP(translation_clear) struct translation result = { 0 };
    CLEANUP(domain_clear) struct domain domain = { 0 };
    const struct hosts *hosts = data;
    struct error error;

    if (!is_dependent(handle, hosts, &domain))
        return false;
    domain_make_optional(&domain, hosts->lost);
    return domain_translate(&domain, &hosts->after.host, &hosts->after.policy, &result, &error) <
               0 ||
           result.decision.outcome == OUTCOME_REFUSED;
}

static bool runs_with_ours(virDomain *handle, const void *hosts)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    struct error error;

    return virDomainIsActive(handle) == 1 &&
           connection_fetch_domain(handle, 0, &domain, &error) == 0 &&
           depends_on_ours(&domain, hosts);
}

static bool is_saved_with_ours(virDomain *handle, const void *hosts)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    struct error error;

    if (virDomainHasManagedSaveImage(handle, 0) != 1)
        return false;

    AUTO_FREE char *xml = virDomainManagedSaveGetXMLDesc(handle, 0);
    return xml &&
           domain_parse("its XML", &(struct buffer){ .data = xml, .size = strlen(xml) }, &domain,
                        &error) == 0 &&
           depends_on_ours(&domain, hosts);
}

int guests_find_dependent(virConnect *connection, const struct facts *facts,
                          struct dependent_guests *guests, struct error *error)
{
    CLEANUP(hosts_clear) struct hosts hosts = { 0 };
    const struct {
        domain_test *test;
        char *names;
    } lists[] = {
        { must_change, guests->changed },      { must_relax, guests->relaxed },
        { is_stuck, guests->stuck },           { runs_with_ours, guests->running },
        { is_saved_with_ours, guests->saved },
    };

    int r = hosts_load(facts, &hosts, error);
    if (r < 0)
        return r;
    FOR_EACH(list, lists)
        if (domains_name(connection, list->test, &hosts, list->names, SETUP_TEXT_SIZE) < 0)
            return error_set(error, -EIO, "cannot list the domains: %s", virGetLastErrorMessage());
    return 0;
}

int guests_make_independent(virConnect *connection, const struct facts *facts, struct error *error)
{
    CLEANUP(hosts_clear) struct hosts hosts = { 0 };
    AUTO_FREE virDomain **handles = NULL;
    struct reasons refusal;
    struct error cause;

    int r = hosts_load(facts, &hosts, error);
    if (r < 0)
        return r;

    int total = connection_list_domains(connection, &handles);
    if (total < 0)
        return error_set(error, -EIO, "cannot list the domains: %s", virGetLastErrorMessage());
    for (int i = 0; i < total; i++) {
        int fixed = must_change(handles[i], &hosts)
                        ? domains_fix(&hosts.after, handles[i], hosts.lost, &refusal, &cause)
                        : 0;

        if (fixed < 0 && fixed != -ENOENT)
            r = error_set(error, fixed, "%s: %s", virDomainGetName(handles[i]), cause.message);
        virDomainFree(handles[i]);
    }
    return r;
}
