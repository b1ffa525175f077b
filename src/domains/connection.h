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

/* All of them, by name. Returns how many there are, or -1. */
int connection_list_domains(virConnect *connection, virDomain ***handles);

/* Fails with -ENOENT if the domain is gone. */
int connection_fetch_domain(virDomain *handle, unsigned flags, struct domain *domain,
                            struct error *error);
