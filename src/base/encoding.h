/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Files as editors and other systems save them, turned into plain UTF-8. */

#include "base/buffer.h"
#include "base/error.h"

/* Appends DATA to OUT, converted from ENCODING. Fails with -EINVAL, -EILSEQ or -ENOMEM. */
int encoding_convert(const char *encoding, const char *data, size_t size, struct buffer *out);

/*
 * Fills the empty buffer OUT with INPUT, without a BOM, out of UTF-16, and with LF line ends.
 * Input that is blank or not text is an error. Returns 1 if it was UTF-16, else 0.
 */
int encoding_normalize(const char *name, const struct buffer *input, struct buffer *out,
                       struct error *error);
