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
#include "host/probe.h"
#include "platform/libvirt/namespace.h"
#include "platform/libvirt/pool-note.h"

#define TIMEOUT_SECONDS 120

DEFINE_CLEANUP(connection_release, virConnect, virConnectClose)
DEFINE_CLEANUP(handle_release, virDomain, virDomainFree)

/* A guest that moves in or is restored brings its note along. To read it takes no lock. */
static bool has_note(virDomain *guest, const struct pool_key *pool)
{
    AUTO_FREE char *xml = virDomainGetMetadata(guest, VIR_DOMAIN_METADATA_ELEMENT, POOL_NAMESPACE,
                                               VIR_DOMAIN_AFFECT_LIVE);
    CLEANUP(document_clear) struct document document = { 0 };
    AUTO_BUFFER text = { 0 };
    struct error error;

    buffer_puts(&text, xml ? xml : "");
    if (document_parse("note", &text, &document, &error) < 0)
        return false;

    const struct pool_key noted = pool_note_read(document.root);
    return noted.known && !pool_keys_differ(&noted, pool, (char[160]){ 0 });
}

/* A move or a restore holds the domain's lock to its end, and libvirt waits only 30 seconds for it.
 */
static bool write_note(virDomain *guest, const char *note)
{
    do {
        alarm(TIMEOUT_SECONDS);
        if (virDomainSetMetadata(guest, VIR_DOMAIN_METADATA_ELEMENT, note, "pebsprobe-pool",
                                 POOL_NAMESPACE, VIR_DOMAIN_AFFECT_LIVE) == 0)
            return true;
    } while (virGetLastErrorCode() == VIR_ERR_OPERATION_TIMEOUT);
    return false;
}

/* As after a move that was cancelled. */
static bool guest_is_gone(void)
{
    return virGetLastErrorCode() == VIR_ERR_NO_DOMAIN ||
           virGetLastErrorCode() == VIR_ERR_OPERATION_INVALID;
}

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
    if ((guest && (has_note(guest, &pool) || write_note(guest, note.data))) || guest_is_gone())
        return EXIT_SUCCESS;

    syslog(LOG_DAEMON | LOG_WARNING,
           "Cannot note the pool of '%s', so only QEMU will check its moves: %s",
           PRINTABLE(argv[1]), virGetLastErrorMessage());
    return EXIT_FAILURE;
}
