/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What a host can give a guest, and a guest can ask for. The table is capabilities.inc. */

#include <stdbool.h>

enum capability {
#define CAPABILITY(code, name, property, needs) CAPABILITY_##code,
#include "model/capabilities.inc"
    CAPABILITY_COUNT,
};

#define FOR_EACH_CAPABILITY(each) for (enum capability each = 0; each < CAPABILITY_COUNT; each++)

extern const char *const capability_names[CAPABILITY_COUNT];

typedef unsigned capability_set;

#define NEEDS(code) (1U << CAPABILITY_##code)
#define NEEDS_NOTHING 0U
#define FOR_EACH_CAPABILITY_IN(each, set) \
    FOR_EACH_CAPABILITY(each)             \
        if (capability_in(set, each))

static inline capability_set capability_bit(enum capability capability)
{
    return 1U << capability;
}

static inline bool capability_in(capability_set set, enum capability capability)
{
    return set & capability_bit(capability);
}

/* CAPABILITY and all that it needs, directly or not. */
capability_set capability_with_needs(enum capability capability);
