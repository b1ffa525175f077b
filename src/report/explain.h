/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "explain/causes.h"

/* Without a cause, these list every reason. */
void explain_write_json(const struct explanation *explanation, struct buffer *out);
void explain_write_text(const struct explanation *explanation, struct buffer *out);
