/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A reason that our modules take away, on the hosts that they suit. */

#include "config.h"
#include "host/traits.h"

#define MODULES_DO_NOT_FIT \
    "pebsprobe's KVM modules do not build for this kernel, only for Debian's " KVM_SERIES "."

#define BY_LOADING(options)             \
    "Load kvm_intel with " options ".", \
        "Install pebsprobe-kvm-dkms, and load kvm_intel with " options "."

struct cure {
    enum reason_code code;
    bool (*suits)(const struct traits *host); /* NULL for any host that has the reason */
    const char *if_loaded, *if_missing;
    const char *other_host, *other_kernel; /* NULL for the usual words */
};

bool can_run_modules(const struct traits *host);
bool can_give_pebs(const struct traits *host);
bool has_large_cores(const struct traits *host);
