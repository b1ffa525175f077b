/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * pebsprobe-autostart: libvirt's autostart makes no public call, so the shim cannot give such a
 * guest its fallback. This starts the domains with a record that it has failed to start. libvirt
 * answers nobody until its autostart is over.
 */
#include <libvirt/libvirt.h>
#include <stdio.h>

#include "base/macro.h"
#include "hook/triage.h"

DEFINE_CLEANUP(connection_release, virConnect, virConnectClose)

/* libvirt prints each error itself. */
int main(void)
{
    CLEANUP(connection_release) virConnect *connection = virConnectOpen("qemu:///system");
    AUTO_FREE virDomain **domains = NULL;

    int count = connection ? virConnectListAllDomains(connection, &domains,
                                                      VIR_CONNECT_LIST_DOMAINS_AUTOSTART |
                                                          VIR_CONNECT_LIST_DOMAINS_INACTIVE)
                           : -1;
    bool failed = count < 0;

    for (int i = 0; i < count; i++) {
        AUTO_FREE char *xml = virDomainGetXMLDesc(domains[i], VIR_DOMAIN_XML_INACTIVE);

        if (xml && triage_has_record(xml))
            failed |= virDomainCreate(domains[i]) < 0;
        virDomainFree(domains[i]);
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
