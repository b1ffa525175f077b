/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>

#include "platform/libvirt/domain.h"

DEFINE_CLEANUP(connection_release, virConnect, virConnectClose)

/* Opens URI, else $LIBVIRT_DEFAULT_URI, else qemu:///system. Returns NULL on failure. */
virConnect *connection_open(const char *uri, bool writable, struct error *error);

/* Whether the daemon is on another machine. */
bool connection_is_remote(virConnect *connection);

struct domain_list {
    virDomain **handles;
    size_t count;
};

#define FOR_EACH_HANDLE(each, list) \
    for (virDomain **each = (list)->handles; each && each < (list)->handles + (list)->count; each++)

/* The one with this name or UUID. Without a NAME, all of them in the order of their names. */
int connection_list_domains(virConnect *connection, const char *name, struct domain_list *list,
                            struct error *error);
void domain_list_clear(struct domain_list *list);

/* As of when it was listed. This does not ask the daemon. */
static inline bool handle_is_active(virDomain *handle)
{
    return virDomainGetID(handle) != (unsigned)-1;
}

/* Fails with -ENOENT if the domain is gone. */
int connection_fetch_domain(virDomain *handle, unsigned flags, struct domain *domain,
                            struct error *error);

/* The XML that a managed save would restore. Fails with -ENOENT if there is none. */
int connection_fetch_saved(virDomain *handle, struct domain *domain, struct error *error);
