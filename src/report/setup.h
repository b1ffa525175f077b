/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "setup/plan.h"

void setup_write_steps(const struct setup_plan *plan, struct buffer *out);
void setup_write_notes(const struct setup_plan *plan, struct buffer *out);
void setup_write_json(const struct setup_plan *plan, struct buffer *out);
