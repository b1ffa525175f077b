/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The per-vCPU statistics in which pebsprobe's KVM modules count what they withhold from a guest.
 */

#include <stdint.h>

#include "model/reason.h"
#include "vpmu/abi.h"

enum {
#define LOSS_INDEX(name, code) LOSS_##code,
    PEBSPROBE_STATISTICS(LOSS_INDEX)
#undef LOSS_INDEX
    LOSS_COUNT
};

struct loss_cause {
    const char *statistic; /* KVM's name for it */
    enum reason_code reason;
};

extern const struct loss_cause loss_causes[LOSS_COUNT];

struct losses {
    bool known[LOSS_COUNT]; /* stock KVM has none */
    uint64_t entries[LOSS_COUNT];
};

/* The sums in KVM's debugfs, which takes root. */
struct losses losses_of_all_guests(void);
