/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "policy/translate.h"

/* XML is what the caller would pass on: "" for nothing, or NULL to leave the key out. */
int translation_write_json(const struct translation *translation, const char *name,
                           const struct verdict *verdict, const char *xml, struct buffer *out);
