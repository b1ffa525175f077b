/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The domains, when our modules and our QEMU are about to go. */

#include "domains/connection.h"
#include "setup/plan.h"

int guests_find_dependent(virConnect *connection, const struct facts *facts,
                          struct dependent_guests *guests, struct error *error);

/* Defines them again. libvirt's default event loop must have been registered. */
int guests_make_independent(virConnect *connection, const struct facts *facts, struct error *error);
