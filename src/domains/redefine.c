/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libvirt has no compare-and-swap. So the definition is read once more just before it is replaced,
 * and libvirt's events tell what another client did in the moment that remains.
 */
#include "domains/redefine.h"

#include "base/text.h"

/* Without VIR_DOMAIN_XML_SECURE, defining it again would drop its passwords. */
#define STORED_XML (VIR_DOMAIN_XML_INACTIVE | VIR_DOMAIN_XML_SECURE)
#define ATTEMPTS 3
#define QUIET_MILLISECONDS 10
#define QUIET_PERIODS_MAX 500

DEFINE_CLEANUP(handle_release, virDomain, virDomainFree)

struct events {
    virConnect *connection;
    int lifecycle, metadata; /* the callbacks' numbers */
    unsigned defined, other;
    bool added; /* the last define made a new domain */
    bool quiet;
};

static int on_lifecycle(virConnect *connection, virDomain *handle, int event, int detail,
                        void *data)
{
    struct events *events = data;

    (void)connection, (void)handle;
    events->other += event == VIR_DOMAIN_EVENT_UNDEFINED;
    if (event == VIR_DOMAIN_EVENT_DEFINED) {
        events->defined++;
        events->added = detail == VIR_DOMAIN_EVENT_DEFINED_ADDED;
    }
    return 0;
}

static void on_metadata(virConnect *connection, virDomain *handle, int type, const char *uri,
                        void *data)
{
    (void)connection, (void)handle, (void)type, (void)uri;
    ((struct events *)data)->other++;
}

static void on_timeout(int timer, void *data)
{
    (void)timer;
    ((struct events *)data)->quiet = true;
}

static void events_start(virDomain *handle, struct events *events)
{
    *events = (struct events){ .connection = virDomainGetConnect(handle) };
    events->lifecycle =
        virConnectDomainEventRegisterAny(events->connection, handle, VIR_DOMAIN_EVENT_ID_LIFECYCLE,
                                         VIR_DOMAIN_EVENT_CALLBACK(on_lifecycle), events, NULL);
    events->metadata = virConnectDomainEventRegisterAny(
        events->connection, handle, VIR_DOMAIN_EVENT_ID_METADATA_CHANGE,
        VIR_DOMAIN_EVENT_CALLBACK(on_metadata), events, NULL);
}

static void events_stop(struct events *events)
{
    virConnectDomainEventDeregisterAny(events->connection, events->lifecycle);
    virConnectDomainEventDeregisterAny(events->connection, events->metadata);
}

/* Events come in order, but apart from replies. Ours is among them. */
static void events_collect(struct events *events)
{
    int timer = virEventAddTimeout(QUIET_MILLISECONDS, on_timeout, events, NULL);

    for (int period = 0; timer >= 0 && period < QUIET_PERIODS_MAX; period++) {
        unsigned before = events->defined + events->other;

        for (events->quiet = false; !events->quiet && virEventRunDefaultImpl() == 0;)
            continue;
        if (events->defined && before == events->defined + events->other)
            break;
    }
    virEventRemoveTimeout(timer);
}

static int check_events(virDomain *handle, const struct events *events, struct error *error)
{
    if (events->defined == 1 && events->added) {
        if (virDomainUndefineFlags(handle, VIR_DOMAIN_UNDEFINE_KEEP_NVRAM) == 0 ||
            virDomainUndefine(handle) == 0)
            return -ENOENT;
        return error_set(error, -EBUSY,
                         "another client undefined it, and this has brought it back: %s",
                         virGetLastErrorMessage());
    }
    if (events->defined > 1 || events->other)
        return error_set(error, -EBUSY,
                         "another client changed it at the same moment, and that change may "
                         "be lost; check it with 'virsh dumpxml'");
    return 0;
}

/* Fails with -EAGAIN if the definition has changed since it was read. */
static int try_redefine(const struct context *context, virDomain *handle, const struct edit *edit,
                        struct reasons *refusal, struct error *error)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    CLEANUP(translation_clear) struct translation result = { 0 };

    int r = connection_fetch_domain(handle, STORED_XML, &domain, error);
    if (r < 0)
        return r;
    r = edit_apply(edit, &domain, context, &result, error);
    if (r < 0)
        return r;
    if (result.decision.outcome == OUTCOME_REFUSED) {
        *refusal = result.decision.reasons;
        return error_set(error, -EPERM, "not changed, since a define is refused:");
    }
    if (!result.xml.size)
        return 0;

    CLEANUP(events_stop) struct events events;
    events_start(handle, &events);
    if (events.lifecycle < 0)
        return error_set(error, -EIO, "not changed: libvirt gives no events for it");

    AUTO_FREE char *again = virDomainGetXMLDesc(handle, STORED_XML);
    if (!text_equal(again, domain.document.text.data))
        return error_set(error, -EAGAIN, "not changed: another client keeps changing it");

    CLEANUP(handle_release)
    virDomain *defined = virDomainDefineXML(events.connection, result.xml.data);
    if (!defined)
        return error_set(error, -EIO, "not changed: %s", virGetLastErrorMessage());
    events_collect(&events);
    return check_events(defined, &events, error);
}

int domains_redefine(const struct context *context, virDomain *handle, const struct edit *edit,
                     struct reasons *refusal, struct error *error)
{
    int r = -EAGAIN;

    for (int attempt = 0; r == -EAGAIN && attempt < ATTEMPTS; attempt++) {
        *error = (struct error){ 0 };
        r = try_redefine(context, handle, edit, refusal, error);
    }
    return r;
}
