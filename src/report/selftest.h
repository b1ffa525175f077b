/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "selftest/diagnosis.h"

void selftest_write_text(const struct observations *seen, const struct diagnosis *diagnosis,
                         struct buffer *out);
void selftest_write_json(const struct observations *seen, const struct diagnosis *diagnosis,
                         struct buffer *out);
