/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends what `diff -u` says of two versions of the file NAME. */
int diff_write(const char *name, const struct buffer *before, const struct buffer *after,
               struct buffer *out, struct error *error);
