/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "domains/survey.h"

void domains_write_text(const struct survey *survey, struct buffer *out);
void domains_write_json(const struct survey *survey, struct buffer *out);
