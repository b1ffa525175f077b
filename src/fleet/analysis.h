/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What follows from a fleet: its pools, its blockers, and how it has changed. */

#include "fleet/fleet.h"

struct pool {
    struct member example; /* whose name and path are borrowed */
    size_t hosts;
};

struct blocker {
    enum reason_code reason;
    size_t frees;   /* hosts that have no other blocker that is known */
    size_t affects; /* all that have it */
};

struct analysis {
    struct pool *pools; /* the largest first; pool N is at index N - 1 */
    size_t pool_count;
    struct blocker blockers[REASON_COUNT];
    size_t blocker_count;
};

/* Also numbers the members' pools, and sorts them by verdict. */
int fleet_analyse(struct fleet *fleet, struct analysis *analysis);
void analysis_clear(struct analysis *analysis);

struct difference {
    const char *host, *what, *old, *new;
    const char *reason; /* why a capability is not there now, or NULL */
};

/* Calls REPORT for each difference, host by host. Hosts are matched by name. */
void fleet_compare(struct fleet *before, struct fleet *after,
                   void (*report)(const struct difference *difference, void *data), void *data);

/* A format number as text, in OUT. */
const char *format_name(int format, char out[static 16]);

static inline const char *reason_name(uint8_t code)
{
    return code == NO_REASON ? NULL : reason_definitions[code].id;
}
