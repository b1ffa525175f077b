/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the three plans share. */

#include "host/series.h"
#include "setup/plan.h"

#define COMMAND(...) ((const char *[STEP_WORDS_MAX]){ __VA_ARGS__ })

void plan_add_step(struct setup_plan *plan, const char *id, const char *const *command,
                   const char *format, ...) PRINTF(4);
void plan_add_note(struct setup_plan *plan, const char *id, enum state state, const char *format,
                   ...) PRINTF(4);

void plan_resume(const struct setup *setup, struct setup_plan *plan);

/* These add a note where the answer is no. */
bool plan_kernel_fits(const struct setup_inputs *inputs, const char *release,
                      struct setup_plan *plan);
bool plan_qemu_fits(const char *version, struct setup_plan *plan);

/* Or says to reboot, if guests are in the way. WHOSE modules are to be loaded. */
void plan_reload(const struct setup *setup, const char *whose, struct setup_plan *plan);
