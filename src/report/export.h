/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The verdict in the formats of monitoring and schedulers. */

#include "report/metrics.h"

enum export_format {
    EXPORT_PROMETHEUS,
    EXPORT_NFD,
    EXPORT_NOVA,
    EXPORT_COUNT
};
extern const char *const export_names[EXPORT_COUNT];

int export_write(enum export_format format, const struct facts *facts,
                 const struct verdict *verdict, const struct live_readings *live,
                 struct buffer *out);
