/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domains/drain.h"

#include "base/text.h"
#include "policy/translate.h"

static int read_guest(virDomain *handle, const struct verdict *source, struct drain_guest *guest)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    struct guest *facts = &guest->candidate.guest;

    int r = connection_fetch_domain(handle, 0, &domain, &guest->error);
    if (r == 0)
        domain_inspect_stored(&domain, facts);
    text_copy(facts->name, sizeof(facts->name), virDomainGetName(handle));
    if (!facts->pool.known)
        facts->pool = source->pool;
    guest->candidate.running = true;
    guest->candidate.source = source;
    guest->has_request = domain.record_node != NULL;
    return r;
}

static int read_guests(virConnect *connection, struct drain *drain, struct error *error)
{
    CLEANUP(domain_list_clear) struct domain_list list = { 0 };
    size_t running = 0;

    int r = connection_list_domains(connection, NULL, &list, error);
    if (r < 0)
        return r;
    FOR_EACH_HANDLE(handle, &list)
        running += handle_is_active(*handle);
    drain->guests = calloc(running + 1, sizeof(*drain->guests));
    if (!drain->guests)
        return error_no_memory(error);

    FOR_EACH_HANDLE(handle, &list) {
        struct drain_guest *guest = &drain->guests[drain->guest_count];

        if (!handle_is_active(*handle) || drain->guest_count == running)
            continue;
        *guest = (struct drain_guest){ 0 };
        drain->guest_count += read_guest(*handle, &drain->source->host, guest) != -ENOENT;
    }
    return 0;
}

static int receive(struct drain_guest *guest, const struct verdict *host,
                   const struct policy *policy)
{
    struct reception reception = { STATE_UNKNOWN, NO_REASON };
    struct decision decision;

    if (!*guest->error.message) {
        reception.state = (uint8_t)candidate_place(&guest->candidate, host, policy, &decision);
        if (reception.state != STATE_YES) {
            reception.reason = (uint8_t)decision.reasons.item[0].code;
            reasons_add_copy(&guest->obstacles, decision.reasons.item);
        }
    }
    guest->hosts[reception.state]++;
    buffer_append(&guest->receptions, &reception, sizeof(reception));
    return buffer_status(&guest->receptions);
}

static int visit_host(const struct member *member, const struct verdict *host, void *data)
{
    struct drain *drain = data;
    int r = 0;

    if (text_equal(member->name, drain->source->name))
        return 0;
    buffer_append(&drain->host_names, (const void *)&member->name, sizeof(member->name));
    for (size_t i = 0; r == 0 && i < drain->guest_count; i++)
        r = receive(&drain->guests[i], host, &drain->source->policy);
    return r ?: buffer_status(&drain->host_names);
}

int drain_plan(virConnect *connection, char *const *paths, size_t count, const char *kernel,
               struct drain *drain, struct error *error)
{
    const struct fleet_options options = { kernel, .goal = goal_of_capability(CAPABILITY_PEBS),
                                           .visit = visit_host, .data = drain };

    int r = read_guests(connection, drain, error);
    for (size_t i = 0; r == 0 && i < count; i++)
        if (fleet_load(&drain->fleet, paths[i], &options) < 0)
            r = error_no_memory(error);
    return r;
}

void drain_clear(struct drain *drain)
{
    for (size_t i = 0; i < drain->guest_count; i++)
        buffer_clear(&drain->guests[i].receptions);
    free(TAKE(drain->guests));
    buffer_clear(&drain->host_names);
    fleet_clear(&drain->fleet);
}

enum state drain_guest_state(const struct drain_guest *guest)
{
    return state_of_any(guest->hosts);
}

enum state drain_state(const struct drain *drain)
{
    enum state state = STATE_YES;

    for (size_t i = 0; i < drain->guest_count; i++)
        state = state_and(state, drain_guest_state(&drain->guests[i]));
    return state;
}
