/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Keeps files for Prometheus, NFD and KubeVirt current. */

#include "report/export.h"

struct kept_file {
    const char *path; /* or NULL */
    bool failing;
};

struct exports {
    struct kept_file file[EXPORT_COUNT], capture;
    struct live_readings live;
    unsigned polls;
};

/* Called at every poll. It writes a file only if that differs from what it should hold. */
void exports_update(struct exports *exports, const struct facts *facts,
                    const struct verdict *verdict);
