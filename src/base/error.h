/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * A function that can fail returns a negative errno. Where a person must be told why, it also
 * fills a struct error with one printable line. "No" and "unknown" are results, never errors.
 */

#include <errno.h>

#include "base/macro.h"

struct error {
    char message[1024];
};

void error_format(struct error *error, const char *format, ...) PRINTF(2);

#define error_set(error, code, ...) (error_format(error, __VA_ARGS__), (code))
#define error_no_memory(error) error_set(error, -ENOMEM, "out of memory")
