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

/* With neither, the question is which hosts have PEBS. */
struct fleet_question {
    const char *goal;                  /* the id of a job or a capability, or NULL */
    const struct candidate *candidate; /* a domain to place, or NULL */
};

void fleet_write(const struct fleet *fleet, const struct analysis *analysis,
                 struct fleet_question question, enum fleet_style style, struct buffer *out);
void fleet_write_comparison(const struct comparison *comparison, const struct fleet *before,
                            const struct fleet *after, enum fleet_style style, struct buffer *out);
