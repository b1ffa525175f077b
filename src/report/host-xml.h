/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "verdict/verdict.h"

/* The verdict as xml-schemas/report.rng describes it. */
int report_write_xml(const struct verdict *verdict, struct buffer *out);
