/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "cli/cli.h"

/* The verdict on one screen. */
void report_write_text(const struct verdict *verdict, struct buffer *out);

/* "  [id] sentence" and its fix, wrapped. */
void report_write_reason(const struct reason *reason, struct buffer *out);
