/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The value of QEMU's -cpu, as x86_cpu_parse_featurestr() reads it. */

#include "guest/guest.h"
#include "guest/qemu-option.h"

/* The setting of NAME that takes effect. */
bool qemu_cpu_find(const char *cpu, const char *name, struct qemu_option *ret);

/* Replaces all that GUEST says of its CPU. */
void qemu_cpu_read(const char *cpu, struct guest *guest);

/* Whether qemu_cpu_read() takes notice of the property. */
bool qemu_cpu_property_matters(const char *name);
