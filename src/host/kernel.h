/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Kernel release numbers. They only suggest what a kernel holds, since distributions backport. */

#include <stdbool.h>

#include "base/error.h"
#include "host/facts.h"

struct kernel {
    bool known;
    unsigned major, minor;
    int patch;      /* -1 if the release does not tell */
    bool backports; /* its vendor adds features and fixes, and leaves the number as it is */
};

/* VERSION is `uname -v`, or NULL. */
struct kernel kernel_parse(const char *release, const char *version);

/* For a release that a user has typed. */
int kernel_check_release(const char *release, struct error *error);

/* Whether the kernel's series is MAJOR.MINOR or later. */
enum state kernel_at_least(struct kernel kernel, unsigned major, unsigned minor);

enum kernel_fix {
    FIX_ADAPTIVE_LEAK,
    FIX_PEBS_FORCED_ON,
    FIX_GUEST_MSRS,
    FIX_DRAIN_REENTRY,
    FIX_FORMAT_6,
};

enum state kernel_has_fix(struct kernel kernel, enum kernel_fix fix);
