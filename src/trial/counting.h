/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* For the trials that are judged by counts. Each returns a negative errno if it fails. */

#include "trial/observation.h"
#include "trial/workload.h"

int count_loop(const struct event *leader, void (*loop)(uint64_t, const char *),
               uint64_t iterations, void *counts, size_t size);
int count_misses(struct perf_event_attr attributes, struct observation *observation);
