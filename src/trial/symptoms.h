/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The terms in which a trial of `pebsprobe selftest` says why it has failed. All are pure. */

#include "host/traits.h"
#include "trial/observation.h"

struct symptoms {
    const struct observations *seen;
    struct traits machine;
};

bool trial_works(const struct symptoms *symptoms, enum trial trial);
bool in_guest(const struct symptoms *symptoms);
bool kernel_knows_cpu(const struct symptoms *symptoms);

/* Whether TRIAL is silent for having come after the OTHER kind of PEBS output. */
bool other_output_came_first(const struct symptoms *symptoms, enum trial trial, enum trial other);

enum reason_code blame_precise(const struct symptoms *symptoms);

/* WITHHELD is the reason if a guest cannot open the events. */
enum reason_code blame_counting(const struct symptoms *symptoms, enum trial trial,
                                enum reason_code withheld);
