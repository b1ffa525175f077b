/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * pebsprobe-note-pool NAME: writes this host's pool into the metadata of the running guest NAME, so
 * that a destination can refuse it before anything is copied. A hook must not call libvirt, which
 * is waiting for it, so the hook only starts this program.
 */
#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>
#include <syslog.h>

#include "base/text.h"
#include "guest/libvirt/namespace.h"
#include "guest/libvirt/pool-note.h"
#include "host/probe.h"

#define TIMEOUT_SECONDS 120

DEFINE_CLEANUP(connection_release, virConnect, virConnectClose)
DEFINE_CLEANUP(handle_release, virDomain, virDomainFree)

int main(int argc, char **argv)
{
    AUTO_BUFFER note = { 0 };
    struct facts facts;

    alarm(TIMEOUT_SECONDS);
    probe_host(&facts);

    const struct pool_key pool = pool_key_from_facts(&facts);
    pool_note_write(&pool, &note);
    if (argc != 2 || !pool.known || note.failed)
        return EXIT_FAILURE;

    CLEANUP(connection_release) virConnect *connection = virConnectOpen("qemu:///system");
    CLEANUP(handle_release)
    virDomain *guest = connection ? virDomainLookupByName(connection, argv[1]) : NULL;
    if (guest &&
        virDomainSetMetadata(guest, VIR_DOMAIN_METADATA_ELEMENT, note.data, "pebsprobe-pool",
                             POOL_NAMESPACE, VIR_DOMAIN_AFFECT_LIVE) == 0)
        return EXIT_SUCCESS;

    syslog(LOG_DAEMON | LOG_WARNING,
           "Cannot note the pool of '%s', so only QEMU will check its moves: %s",
           PRINTABLE(argv[1]), virGetLastErrorMessage());
    return EXIT_FAILURE;
}
