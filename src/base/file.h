/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* No input of any kind may be larger. */
#define FILE_SIZE_MAX (16 * MIB)

/* Appends the rest of FD to OUT. Fails with -EFBIG past FILE_SIZE_MAX. */
int file_read_descriptor(int fd, struct buffer *out);

/* The same for a path, where "-" is standard input. */
int file_read(const char *path, struct buffer *out, struct error *error);

/* The last value that a file in the shell's syntax gives NAME. Returns false if it gives none. */
bool file_read_variable(const char *path, const char *name, char *out, size_t size);

/* Fails for a FIFO or a device, which could block a reader for good. A missing file passes. */
int file_require_regular(const char *path, struct error *error);

/* How messages refer to PATH. */
const char *file_display_name(const char *path);

int file_write_all(int fd, const void *data, size_t size);

/*
 * Replaces a file in one step, through any links, with its owner and mode. A new one is readable by
 * all. A failure leaves the old one as it was. A path such as /dev/stdout is appended to instead.
 */
int file_replace(const char *path, const struct buffer *contents, struct error *error);

/* An anonymous file that holds DATA, positioned at its start. */
int file_in_memory(const void *data, size_t size);

/* WILDCARD may have braces. */
bool file_any_matches(const char *wildcard);
