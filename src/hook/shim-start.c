/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A hook can only refuse a start. So where a stored domain no longer suits the host, the shim has
 * libvirt run it with a definition for this one boot. What is stored stays as it is, and so gives
 * the guest everything back once the host has recovered.
 */
#include "hook/shim.h"
#include "hook/triage.h"

/* The flags of a start that a create does not take. */
#define RESTORE_FLAGS ((unsigned)(VIR_DOMAIN_START_BYPASS_CACHE | VIR_DOMAIN_START_FORCE_BOOT))

enum {
    START_AS_STORED = 1
};

static bool would_boot_with_record(virDomainPtr domain, unsigned flags)
{
    AUTO_FREE char *xml = LIBVIRT(virDomainGetXMLDesc)(domain, VIR_DOMAIN_XML_INACTIVE);

    return xml && triage_has_record(xml) && LIBVIRT(virDomainIsActive)(domain) == 0 &&
           (flags & VIR_DOMAIN_START_FORCE_BOOT ||
            LIBVIRT(virDomainHasManagedSaveImage)(domain, 0) == 0);
}

/* Returns START_AS_STORED, or else the result of the call. */
static int start_with_fallback(virDomainPtr domain, unsigned flags)
{
    CLEANUP(worker_reply_clear) struct worker_reply reply = { 0 };

    if (!would_boot_with_record(domain, flags))
        return START_AS_STORED;

    /* Without its passwords the guest would run unprotected. A caller may lack the right to them.
     */
    AUTO_FREE char *xml =
        LIBVIRT(virDomainGetXMLDesc)(domain, VIR_DOMAIN_XML_INACTIVE | VIR_DOMAIN_XML_SECURE);
    if (xml && !shim_ask_worker("-", "start", xml, &reply))
        return -1;
    if (!xml || !shim_new_xml(&reply))
        return START_AS_STORED;

    if (flags & VIR_DOMAIN_START_FORCE_BOOT && LIBVIRT(virDomainHasManagedSaveImage)(domain, 0) &&
        LIBVIRT(virDomainManagedSaveRemove)(domain, 0) < 0)
        return -1;

    virDomainPtr running = LIBVIRT(virDomainCreateXML)(
        LIBVIRT(virDomainGetConnect)(domain), shim_new_xml(&reply), flags & ~RESTORE_FLAGS);
    return running ? LIBVIRT(virDomainFree)(running) : -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libvirt's names vary */

EXPORT int virDomainCreate(virDomainPtr domain)
{
    int r = start_with_fallback(domain, 0);

    return r == START_AS_STORED ? LIBVIRT(virDomainCreate)(domain) : r;
}

EXPORT int virDomainCreateWithFlags(virDomainPtr domain, unsigned flags)
{
    int r = start_with_fallback(domain, flags);

    return r == START_AS_STORED ? LIBVIRT(virDomainCreateWithFlags)(domain, flags) : r;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
