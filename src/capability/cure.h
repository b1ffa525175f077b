/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A reason that our modules take away, on the hosts that they suit. */

#include "config.h"
#include "host/traits.h"

#define MODULES_DO_NOT_FIT \
    "pebsprobe's KVM modules do not build for this kernel, only for Linux " KVM_SERIES "."

/* The fix with our modules loaded, and without. */
#define BY_FULL_PMU "Load kvm_intel with full_pmu=1.", BY_SETUP
#define BY_SETUP "Run 'pebsprobe setup', which installs our KVM modules."
#define BY_MEDIATED_PMU \
    "Run 'pebsprobe setup --mediated' on Linux 7.", "Run 'pebsprobe setup --mediated' on Linux 7."
#define BY_GUEST_PT "Run 'pebsprobe setup --request pt'.", "Run 'pebsprobe setup --request pt'."

struct cure {
    enum reason_code code;
    bool (*suits)(const struct traits *host); /* NULL for any host that has the reason */
    const char *if_loaded, *if_missing;
    const char *other_host, *other_kernel; /* NULL for the usual words */
};

bool can_run_modules(const struct traits *host);
bool can_give_pebs(const struct traits *host);
bool has_large_cores(const struct traits *host);
