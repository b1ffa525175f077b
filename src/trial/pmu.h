/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the kernel says of its PMUs. */

#include <stdbool.h>
#include <stddef.h>

#define PMU_DEVICES "/sys/bus/event_source/devices/"

/* NAME is a file in the folder of the CPU's PMU. */
bool pmu_read_line(const char *name, char *out, size_t size);
bool pmu_has_file(const char *name);

int pmu_read_integer(const char *path, int otherwise);
