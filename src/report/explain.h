/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "model/reason.h"

/* With no reasons found, it lists them all. */
void explain_write_json(const struct reasons *found, struct buffer *out);

void explain_write_found(const struct reasons *found, struct buffer *out);
void explain_write_list(struct buffer *out);
