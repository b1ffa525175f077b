/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "domains/drain.h"

void drain_write_text(const struct drain *drain, struct buffer *out);
void drain_write_json(const struct drain *drain, struct buffer *out);
