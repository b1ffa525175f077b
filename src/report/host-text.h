/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "report/screen.h"
#include "verdict/verdict.h"

/* Those that work, and the others by their fix. EARLIER_FIX has been given already, or is NULL. */
void report_write_jobs(const struct job_answer jobs[static JOB_COUNT], const char *earlier_fix,
                       struct buffer *out);

/* The verdict on one screen. */
void report_write_text(const struct verdict *verdict, struct buffer *out);

/* "  [id] sentence" and its fix, wrapped. */
void report_write_reason(const struct reason *reason, struct buffer *out);

/* "NAME: no (measured)", and every reason. */
void report_write_answer(const char *name, const struct answer *answer, struct buffer *out);
