/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "fleet/analysis.h"
#include "fleet/comparison.h"

enum fleet_style {
    FLEET_TEXT,
    FLEET_CSV,
    FLEET_JSON
};

/* CANDIDATE is NULL unless a domain is being placed. */
void fleet_write(const struct fleet *fleet, const struct analysis *analysis,
                 const struct candidate *candidate, enum fleet_style style, struct buffer *out);
void fleet_write_comparison(const struct comparison *comparison, const struct fleet *before,
                            const struct fleet *after, enum fleet_style style, struct buffer *out);
