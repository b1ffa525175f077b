/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Whether a host is set up as it should be: a pure function of its facts. */

#include "doctor/setup.h"
#include "host/facts.h"

#define CHECK_COUNT 15

struct check_result {
    const char *id;
    enum state state;
    char message[1024], fix[1024]; /* the fix is a command, or empty */
};

struct check_results {
    struct check_result item[CHECK_COUNT];
    size_t count;
    enum state worst;
};

/* With an ID it makes only that check, and none if there is no such check. */
void doctor_judge(const struct facts *facts, const struct setup *setup, const char *id,
                  struct check_results *results);
