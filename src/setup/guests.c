/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/guests.h"

#include "domains/names.h"
#include "domains/redefine.h"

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

    if (!domain->record_node)
        return false;
    domain_inspect_stored(domain, &guest);
    return guest.emulator == EMULATOR_OURS ||
           (is_refused(domain, &hosts->after) && !is_refused(domain, &hosts->before));
}

/* Fills DOMAIN with its stored definition. */
static bool is_dependent(virDomain *handle, const struct hosts *hosts, struct domain *domain)
{
    struct error error;

    return virDomainIsPersistent(handle) == 1 &&
           connection_fetch_domain(handle, VIR_DOMAIN_XML_INACTIVE, domain, &error) == 0 &&
           depends_on_ours(domain, hosts);
}

struct lists {
    struct name_list changed, relaxed, stuck, running, saved;
};

static void note_guest(virDomain *handle, const struct hosts *hosts, struct lists *lists)
{
    CLEANUP(domain_clear) struct domain stored = { 0 }, started = { 0 };
    CLEANUP(translation_clear) struct translation result = { 0 };
    const char *name = virDomainGetName(handle);
    bool runs = handle_is_active(handle);
    struct error error;

    int r = runs ? connection_fetch_domain(handle, 0, &started, &error)
                 : connection_fetch_saved(handle, &started, &error);
    if (r == 0 && depends_on_ours(&started, hosts))
        name_list_add(runs ? &lists->running : &lists->saved, name);
    if (!is_dependent(handle, hosts, &stored))
        return;

    name_list_add(&lists->changed, name);
    if (domain_make_optional(&stored, hosts->lost))
        name_list_add(&lists->relaxed, name);
    if (domain_translate(&stored, &hosts->after.host, &hosts->after.policy, &result, &error) < 0 ||
        result.decision.outcome == OUTCOME_REFUSED)
        name_list_add(&lists->stuck, name);
}

int guests_find_dependent(virConnect *connection, const struct facts *facts,
                          struct dependent_guests *guests, struct error *error)
{
    CLEANUP(domain_list_clear) struct domain_list domains = { 0 };
    CLEANUP(hosts_clear) struct hosts hosts = { 0 };
    struct lists lists = {
        { guests->changed, SETUP_TEXT_SIZE }, { guests->relaxed, SETUP_TEXT_SIZE },
        { guests->stuck, SETUP_TEXT_SIZE },   { guests->running, SETUP_TEXT_SIZE },
        { guests->saved, SETUP_TEXT_SIZE },
    };

    *guests = (struct dependent_guests){ 0 };
    int r = hosts_load(facts, &hosts, error)
                ?: connection_list_domains(connection, NULL, &domains, error);
    FOR_EACH_HANDLE(handle, &domains)
        note_guest(*handle, &hosts, &lists);
    return r;
}

int guests_make_independent(virConnect *connection, const struct facts *facts, struct error *error)
{
    CLEANUP(domain_list_clear) struct domain_list domains = { 0 };
    CLEANUP(hosts_clear) struct hosts hosts = { 0 };
    struct reasons refusal;
    struct error cause;

    int r = hosts_load(facts, &hosts, error)
                ?: connection_list_domains(connection, NULL, &domains, error);
    FOR_EACH_HANDLE(handle, &domains) {
        CLEANUP(domain_clear) struct domain domain = { 0 };
        const struct edit edit = { .optional = hosts.lost };
        int result = is_dependent(*handle, &hosts, &domain)
                         ? domains_redefine(&hosts.after, *handle, &edit, &refusal, &cause)
                         : 0;

        if (result < 0 && result != -ENOENT)
            r = error_set(error, result, "%s: %s", virDomainGetName(*handle), cause.message);
    }
    return r;
}
