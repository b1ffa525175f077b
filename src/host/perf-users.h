/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * The other processes that hold perf events. Linux does not tell which of those events are precise
 * or pinned.
 */

#include <stdbool.h>
#include <stddef.h>

struct perf_users {
    bool complete; /* every process could be looked into, which takes root */
    size_t count;
    struct perf_user {
        unsigned pid;
        char name[64]; /* printable */
    } item[16];
};

struct perf_users perf_users_find(void);

/* "perf (1234), top (1240)". Returns OUT. */
char *perf_users_describe(const struct perf_users *users, char out[static 256]);
