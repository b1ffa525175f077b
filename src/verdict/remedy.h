/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The fix that is true of one host, where the table of reasons can only give the general one. */

#include "host/traits.h"
#include "model/reason.h"

/* Whether our modules are a cure for CODE on some hosts, but cannot be on this one. */
bool remedy_takes_other_host(const struct traits *host, enum reason_code code);

/* NULL if the table's fix holds. */
const char *remedy_find(const struct traits *host, enum reason_code code);

void remedy_apply(const struct traits *host, struct reasons *reasons);

/* Whether our QEMU can be built from this distribution's, as far as its kernel tells. */
bool remedy_may_build_qemu(const struct traits *host);
