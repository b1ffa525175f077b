/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "fleet/analysis.h"

enum fleet_style {
    FLEET_TEXT,
    FLEET_CSV,
    FLEET_JSON
};

void fleet_write(const struct fleet *fleet, const struct analysis *analysis, bool with_domain,
                 enum fleet_style style, struct buffer *out);
void fleet_write_difference(struct fleet *before, struct fleet *after, enum fleet_style style,
                            struct buffer *out);
