/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "doctor/setup.h"
#include "host/facts.h"

/* Looks at this host, and changes nothing. BUS_ERROR is why pebsprobed does not answer, or empty.
 */
void setup_collect(const struct facts *facts, const char *bus_error, struct setup *setup);

/* collect-modules.c */
void setup_collect_modules(struct setup *setup);
