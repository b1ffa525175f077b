/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The jobs of a host or of a guest, in words and as JSON. */

#include "base/buffer.h"
#include "base/json.h"
#include "model/job.h"

/* The jobs that have the same state and the same fix. */
struct job_group {
    enum state state;
    const char *heading;
    char names[320], reasons[320]; /* lists with commas */
    const char *fix;               /* NULL for those that work */
};

/* Those that work come first. Returns how many groups there are. */
size_t jobs_group(const struct job_answer jobs[static JOB_COUNT],
                  struct job_group groups[static JOB_COUNT]);

/* Adds the key "jobs", which is null if JOBS is. */
void report_add_jobs(struct json_builder *json, json_object *parent, const struct job_answer *jobs);

/* Those of all capabilities and jobs, for --help. */
void jobs_write_names(struct buffer *out);
