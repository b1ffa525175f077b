/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A growing, NUL-terminated string. A failed allocation sticks, so callers check once. */

#include <stdbool.h>

#include "base/macro.h"

struct buffer {
    char *data; /* NULL until something is appended */
    size_t size, capacity;
    bool failed;
};

#define AUTO_BUFFER CLEANUP(buffer_clear) struct buffer

/* Makes room for SIZE more bytes and returns where they go, or NULL. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2);
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_clear(struct buffer *buffer);

/* The contents; never NULL. */
const char *buffer_text(const struct buffer *buffer);

/* 0, or -ENOMEM if anything was lost. */
int buffer_status(const struct buffer *buffer);
