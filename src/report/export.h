/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The verdict in the formats of monitoring and schedulers. */

#include "base/buffer.h"
#include "host/loss.h"
#include "verdict/verdict.h"

enum export_format {
    EXPORT_PROMETHEUS,
    EXPORT_NFD,
    EXPORT_NOVA,
    EXPORT_COUNT
};
extern const char *const export_names[EXPORT_COUNT];

/* LOSSES may be NULL. */
int export_write(enum export_format format, const struct verdict *verdict,
                 const struct losses *losses, struct buffer *out);
