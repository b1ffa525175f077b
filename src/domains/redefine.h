/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "domains/connection.h"
#include "domains/edit.h"

/*
 * Edits a stored domain and defines it again. libvirt's default event loop must have been
 * registered before the connection was opened. Fails with -ENOENT if the domain is gone, and
 * with -EPERM and the REFUSAL if the policy engine does not take it.
 */
int domains_redefine(const struct context *context, virDomain *handle, const struct edit *edit,
                     struct reasons *refusal, struct error *error);
