/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What root's last run of `verify` came to, kept for monitoring. */

#include "verdict/verdict.h"

struct last_run {
    uint64_t time; /* in seconds since 1970; 0 if there was none */
    enum state state;
    bool is_outdated; /* the kernel, the modules or the pool have changed since */
};

/* No result of verify depends on it, so a failure is ignored. */
void last_run_store(const struct facts *facts, const struct verdict *verdict, enum state state);
struct last_run last_run_read(const struct facts *facts, const struct verdict *verdict);
