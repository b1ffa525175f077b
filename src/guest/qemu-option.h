/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* QEMU's comma-separated option strings. */

#include <stdbool.h>
#include <stddef.h>

#include "model/state.h"

/* One "key=value", "key", "+key" or "-key". */
struct qemu_option {
    const char *start; /* its text in the string */
    size_t size;
    char sign; /* '+', '-' or 0 */
    bool has_value;
    char key[64],
        value[256]; /* cut if longer; '_' in the key becomes '-', and ",," in the value ',' */
};

/* Reads the option at *CURSOR and moves on; false at the end. Only -cpu has no ",," escape. */
bool qemu_option_next(const char **cursor, bool escapes, struct qemu_option *option);

/*
 * The last KEY in TEXT, where a leading word without "=" counts as the value of IMPLIED_KEY, and
 * noKEY as KEY=off.
 */
bool qemu_option_find(const char *text, const char *key, const char *implied_key,
                      struct qemu_option *ret);

/* As qapi_bool_parse(); STATE_UNKNOWN for anything else. */
enum state qemu_option_bool(const struct qemu_option *option);
