/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "report/screen.h"
#include "verdict/verdict.h"

/* Those that work, and the others by their fix. */
void report_write_jobs(const struct job_answer jobs[static JOB_COUNT], struct buffer *out);

/* The verdict on one screen. */
void report_write_text(const struct verdict *verdict, struct buffer *out);

/* "  [id] sentence" and its fix, wrapped. */
void report_write_reason(const struct reason *reason, struct buffer *out);
