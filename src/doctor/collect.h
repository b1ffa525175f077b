/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "doctor/setup.h"
#include "domains/connection.h"

/* Looks at this host, and changes nothing. BUS_ERROR is why pebsprobed does not answer, or empty.
 */
void setup_collect(const struct facts *facts, const char *bus_error, struct setup *setup);

/* Its parts, in the order in which they depend on each other. */
void setup_collect_boot(struct setup *setup);
void setup_collect_modules(const struct facts *facts, struct setup *setup);
void setup_collect_guests(virConnect *libvirt, const struct facts *facts, struct setup *setup);
