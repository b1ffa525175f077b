/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/*
 * Fills TEXT with INPUT as UTF-8, since edits are made in the text and libxml2 keeps its own copy
 * to itself. With ALWAYS_UTF8 a declared encoding is ignored, as it is by libvirt.
 */
int xml_decode(const char *name, const struct buffer *input, bool always_utf8, struct buffer *text,
               struct error *error);
