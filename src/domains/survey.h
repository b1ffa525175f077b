/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What `pebsprobe domains` has found out about the domains. */

#include "domains/audit.h"
#include "domains/connection.h"
#include "host/loss.h"
#include "host/perf-users.h"

struct domain_row {
    virDomain *handle;
    char name[256], uuid[64];
    bool active, fixed;
    enum tier running_tier;
    struct audit audit;
    struct losses losses;   /* known if it runs on pebsprobe's KVM modules */
    struct losses recent;   /* of those, the ones that came while we watched */
    struct reasons refusal; /* why a define would not take it, if a fix was tried */
    struct error error;     /* why it could not be read or fixed, or empty */
};

struct survey_options {
    const struct context *forecast;
    const struct context *defining; /* to fix domains with, or NULL; it differs under a dry run */
    const char *name;               /* of the one domain to look at, or NULL */
    bool watch;                     /* whether losses go on, which can take half a second */
};

struct survey {
    const struct verdict *host;
    struct domain_row *rows;
    size_t count;
    bool in_full;        /* there is one row, which was asked for by name */
    bool is_sound;       /* every domain was read, will start, and runs with nothing barred */
    bool has_perf_users; /* they could be costing that guest its samples, and were looked for */
    struct perf_users perf_users;
};

int survey_take(virConnect *connection, const struct survey_options *options, struct survey *survey,
                struct error *error);
void survey_clear(struct survey *survey);

void domains_read_losses(struct domain_row *rows, size_t count);

/* Then watches the running ones for a moment, and adds what they are losing to their trouble. */
void domains_watch_losses(struct domain_row *rows, size_t count);
