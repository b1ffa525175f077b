/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* One run of `pebsprobe setup`: it collects, plans, and carries the plan out. */

#include "domains/connection.h"
#include "host/load.h"
#include "setup/plan.h"

struct setup_options {
    bool undo, with_pt, mediated;
    const char *build_only, *kernel, *qemu; /* as for plan_packages(), or NULL */
};

struct setup_run {
    struct setup_options options;
    struct setup_inputs inputs;
    struct dependent_guests guests;
    struct setup_plan plan;
    virConnect *connection; /* for an undo, or NULL */
};

void setup_run_clear(struct setup_run *run);

/* Returns 1 if the file is the output of doctor, and so has the whole state of another host. */
int setup_load_target(const char *path, cpudata_parser *parse_cpudata, struct setup_inputs *inputs,
                      struct error *error);

/* From the inputs alone, which may be another host's. */
void setup_run_plan(struct setup_run *run);

/* The same for this host, whose guests and kernels are looked at too. It changes nothing. */
int setup_run_prepare(struct setup_run *run, struct error *error);

/* Whether any step would change something. */
bool setup_run_changes_host(const struct setup_run *run);

/* Stops at the first step that fails, and before "verify". It tells of each on standard error. */
int setup_run_execute(struct setup_run *run, struct error *error);
