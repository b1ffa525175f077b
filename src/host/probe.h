/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "host/facts.h"

/* Reads this machine. It cannot fail: what is out of reach is left unread, with the cause. */
void probe_host(struct facts *facts);

/* Changes when a probe might find something new. It opens no device, and so pins no module. */
uint64_t probe_stamp(void);

/* Bytes that the host cannot reclaim right now: locked pages and the pool of huge pages. */
uint64_t probe_memory_held(void);

/* Whether the mediated PMU would refuse a guest right now. With it on, this makes a vCPU. */
bool probe_pmu_is_busy(const struct facts *facts);
