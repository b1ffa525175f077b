/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* How a fleet has changed. */

#include "fleet/fleet.h"

/* One host at two times. Either is NULL if it was not there. */
struct pair {
    const struct member *old, *new;
};

struct comparison {
    struct pair *pairs;
    size_t count;
};

/*
 * Hosts are matched by name, and those of one name by their files' places. Any that this does not
 * tell apart become problems of their fleets. The result borrows the members.
 */
int comparison_make(struct fleet *before, struct fleet *after, struct comparison *comparison);
void comparison_clear(struct comparison *comparison);

struct difference {
    const struct member *host;
    const char *what, *old, *new;
    const char *reason; /* the one that came or went, or why something is not there now; or NULL */
};

typedef void difference_visitor(const struct difference *difference, void *data);

/* Host by host. */
void comparison_visit(const struct comparison *comparison, difference_visitor *visitor, void *data);
