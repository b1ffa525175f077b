/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Perf events of the host that compete with a guest's. Each is pinned, and is on every CPU. */

#include <linux/perf_event.h>

/* Returns the one on the last CPU. */
int host_event_open(struct perf_event_attr attributes);

void host_events_disable(void);

/* Another process has them enabled for a while, and this one sleeps throughout. */
void host_events_run_meanwhile(void);
