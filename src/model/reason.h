/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Why something is not on offer, and what to do about it. The ids are stable. */

#include <stdbool.h>

#include "base/macro.h"

enum reason_code {
#define REASON(code, id, message, fix, explanation) REASON_##code,
#include "model/reasons.inc"
#undef REASON
    REASON_COUNT,
};

struct reason_definition {
    const char *id, *message, *fix, *explanation;
};

extern const struct reason_definition reason_definitions[REASON_COUNT];

/* The code with this id, or -1. */
int reason_find(const char *id);

/* Valid only within its list. */
struct reason {
    enum reason_code code;
    uint16_t detail; /* how many bytes after this struct its particulars are; 0 if it has none */
    const char *fix; /* a platform's own, in place of the table's; or NULL */
};

/* Ordered: the first reason is the one to deal with first. There is room for every reason. */
struct reasons {
    size_t count, details_size;
    struct reason item[REASON_COUNT];
    char details[2048];
};

#define FOR_EACH_REASON(each, list) \
    for (const struct reason *each = (list)->item; each < (list)->item + (list)->count; each++)

/* These skip a reason that is already there. */
void reasons_add(struct reasons *reasons, enum reason_code code);
void reasons_add_detail(struct reasons *reasons, enum reason_code code, const char *format, ...)
    PRINTF(3);
void reasons_extend(struct reasons *reasons, const struct reasons *more);

bool reasons_contain(const struct reasons *reasons, enum reason_code code);

static inline const char *reason_id(const struct reason *reason)
{
    return reason_definitions[reason->code].id;
}

/* The particulars of this case, or "". */
static inline const char *reason_detail(const struct reason *reason)
{
    return reason->detail ? (const char *)reason + reason->detail : "";
}

static inline const char *reason_fix(const struct reason *reason)
{
    return reason->fix ?: reason_definitions[reason->code].fix;
}

/* The sentence with its particulars. The macro's result lives until the end of the block. */
char *reason_format_message(const struct reason *reason, char out[static 512]);
#define REASON_MESSAGE(reason) reason_format_message(reason, (char[512]){ 0 })
