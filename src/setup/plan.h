/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What `pebsprobe setup` does to a host: pure functions of its facts. */

#include "doctor/setup.h"
#include "host/facts.h"

#define STEP_WORDS_MAX 6
#define STEPS_MAX 16
#define NOTES_MAX 10

enum step_result {
    STEP_PLANNED,
    STEP_DONE,
    STEP_FAILED
};

struct step {
    const char *id;
    char summary[1024];
    /* A script of src/setup/steps and its arguments. The steps "guests" and "verify" have none. */
    const char *command[STEP_WORDS_MAX];
    enum step_result result;
};

/* What setup cannot do itself. Its state is no for a lack, and unknown for a wait. */
struct note {
    const char *id;
    enum state state;
    char text[1024];
};

/* It points into the facts that it was made from. */
struct setup_plan {
    struct step steps[STEPS_MAX];
    struct note notes[NOTES_MAX];
    size_t step_count, note_count;
};

/* A kernel for which our modules cannot be had. */
struct misfit {
    char release[SETUP_TEXT_SIZE], cause[SETUP_TEXT_SIZE];
};

struct setup_inputs {
    struct facts facts; /* of this system */
    struct setup setup;
    struct facts target; /* of the host whose CPU counts */
    bool for_other_host, with_pt, mediated;
    struct misfit misfits[2];
    size_t misfit_count;
};

/* The names of the domains that depend on our modules or our QEMU. */
struct dependent_guests {
    char changed[SETUP_TEXT_SIZE];
    char relaxed[SETUP_TEXT_SIZE]; /* of those, the ones that require what goes */
    char stuck[SETUP_TEXT_SIZE];   /* no definition would let them start */
    char running[SETUP_TEXT_SIZE], saved[SETUP_TEXT_SIZE];
};

void plan_setup(const struct setup_inputs *inputs, struct setup_plan *plan);
void plan_undo(const struct setup_inputs *inputs, const struct dependent_guests *guests,
               struct setup_plan *plan);

/* KERNEL and QEMU are the release and the version to build for, or NULL for this system's. */
void plan_packages(const struct setup_inputs *inputs, const char *directory, const char *kernel,
                   const char *qemu, struct setup_plan *plan);

/* Puts the steps and the notes of REST in the place of all but the first DONE steps. */
void plan_replace_rest(struct setup_plan *plan, size_t done, const struct setup_plan *rest);

/* No if a step has failed or something is lacking, and unknown if something has to be waited for.
 */
enum state plan_outcome(const struct setup_plan *plan);

/* The kernel for which STEP gets the modules, or NULL. */
const char *step_kernel(const struct step *step);
