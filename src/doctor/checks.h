/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Whether a host is set up as it should be: a pure function of its facts. */

#include "doctor/setup.h"
#include "host/facts.h"

#define CHECK_COUNT 13

struct check_result {
    const char *id;
    enum state state;
    char message[1024], fix[1024]; /* the fix is a command, or empty */
};

/* Returns the worst of the results. */
enum state doctor_judge(const struct facts *facts, const struct setup *setup,
                        struct check_result results[static CHECK_COUNT]);
