/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Runs the scripts that carry the steps out. They find our packages in PACKAGES, or else by apt. */

#include "setup/plan.h"

/* Returns a descriptor that holds the lock. The scripts inherit it, in case we are killed. */
int setup_lock(struct error *error);

int setup_use_packages(const char *packages, struct error *error);

/* What it prints goes to standard error. */
int step_run_script(const struct step *step, struct error *error);

/* Adds a misfit if the modules cannot be had for RELEASE. It may fetch that kernel's source. */
int setup_try_kernel(const char *release, struct setup_inputs *inputs, struct error *error);

/* While this is set, a define is made for the host without our modules and our QEMU. */
int setup_mark_undoing(bool undoing, struct error *error);
