/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The trials that are judged by counts. Each returns a negative errno if its events do not open. */

#include "selftest/trial.h"

int count_instructions(struct observation *observation);
int count_offcore_reads(struct observation *observation);
int count_frontend_misses(const char *pmu_name, struct observation *observation);
int count_topdown_slots(struct observation *observation);
