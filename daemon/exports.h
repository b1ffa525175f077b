/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Keeps files for Prometheus and NFD current. */

#include "report/export.h"

struct exports {
    const char *path[EXPORT_COUNT]; /* or NULL */
    struct losses losses;
    unsigned polls;
    bool failing[EXPORT_COUNT];
};

/* Called at every poll. It writes a file only if that differs from what it should hold. */
void exports_update(struct exports *exports, const struct verdict *verdict);
