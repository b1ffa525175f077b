/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* An answer that may not be known. */

#include <stdbool.h>
#include <stddef.h>

enum state {
    STATE_UNKNOWN,
    STATE_NO,
    STATE_YES,
    STATE_COUNT
};
extern const char *const state_names[STATE_COUNT];

static inline enum state state_of(bool value)
{
    return value ? STATE_YES : STATE_NO;
}

/* "No" outweighs "unknown", which outweighs "yes". */
static inline enum state state_and(enum state a, enum state b)
{
    return a == STATE_NO || b == STATE_YES ? a : b;
}

/* Whether any is yes, by how many are in each state. */
static inline enum state state_of_any(const size_t counts[static STATE_COUNT])
{
    return counts[STATE_YES] ? STATE_YES : counts[STATE_UNKNOWN] ? STATE_UNKNOWN : STATE_NO;
}
