/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What was done to domains, or would be. */

#include "base/json.h"
#include "domains/change.h"

struct changes_report {
    const struct change_options *options;
    struct json_builder json; /* without a root, the report is text */
    struct buffer *out;
    size_t count;
};

void changes_begin(struct changes_report *report, bool as_json);
change_visitor changes_add;
void changes_finish(struct changes_report *report);
