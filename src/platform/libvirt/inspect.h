/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "platform/libvirt/domain.h"

/* Reads the configuration as libvirt and QEMU will. The request is left to the caller. */
void domain_inspect(const struct domain *domain, struct guest *guest);

/* Whether this is the XML of a guest that is running, and not a stored definition. */
bool domain_is_running(const struct domain *domain);
