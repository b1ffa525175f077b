/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Perf events of the host that compete with a guest's. Each is pinned, and is on every CPU. */

#include <linux/perf_event.h>

/* Returns the one on the last CPU. */
int host_event_open(struct perf_event_attr attributes);

/* The same, in the group of the event that host_event_open() opened last. */
void host_event_join(struct perf_event_attr attributes);

/* Runs loads that miss the cache, and prints what each event has counted of that. */
void host_events_count_misses(unsigned long misses);

/* How many counters perf finds for EVENT in a group of this thread's that is not pinned. */
unsigned host_free_counters(unsigned long event);

void host_events_disable(void);

/* Another process has them enabled for a while, and this one sleeps throughout. */
void host_events_run_meanwhile(void);
