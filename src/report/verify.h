/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "verify/findings.h"

void verify_write_text(const struct evidence *evidence, const struct verify_findings *findings,
                       struct buffer *out);
void verify_write_json(const struct evidence *evidence, const struct verify_findings *findings,
                       struct buffer *out);
