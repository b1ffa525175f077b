/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What a stored domain has, and what trouble lies ahead of it. */

#include "policy/translate.h"

enum next_start {
    START_UNGUARDED,
    START_ALLOWED,
    START_REFUSED
};
extern const char *const next_start_names[];

struct audit {
    struct requests requests;
    enum outcome outcomes[CAPABILITY_COUNT]; /* as recorded */
    bool translated; /* it has a record and no explicit feature; only then is there a tier */
    enum tier tier;
    enum source source;
    struct reasons reasons; /* why it has that tier */

    uint64_t locked_bytes;  /* 0 if it is not locked, or if the size is not known */
    bool saveable, movable; /* at all; and with its PEBS, if it has any */

    enum next_start next_start;
    struct reasons start_reasons;
    struct reasons trouble;
};

void domain_audit(const struct domain *domain, const struct verdict *verdict,
                  const struct policy *policy, struct audit *audit);
