/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "domains/connection.h"
#include "policy/context.h"

/*
 * Translates a stored domain and defines it again. libvirt's default event loop must have been
 * registered before the connection was opened. Fails with -ENOENT if the domain is gone, and
 * with -EPERM and the REFUSAL if the policy engine does not take it. Its requirements among
 * OPTIONAL become optional.
 */
int domains_fix(const struct context *context, virDomain *handle, capability_set optional,
                struct reasons *refusal, struct error *error);
