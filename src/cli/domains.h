/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What `pebsprobe domains` has found out about one domain. */

#include <libvirt/libvirt.h>

#include "host/loss.h"
#include "host/perf-users.h"
#include "policy/audit.h"

struct domain_row {
    virDomain *handle;
    char name[256], uuid[64];
    bool active, fixed;
    enum tier running_tier;
    struct audit audit;
    struct losses losses; /* known if it runs on pebsprobe's KVM modules */
    struct losses recent; /* of those, the ones that came while we watched */
    struct error error;   /* why it could not be read or fixed, or empty */
};

struct domains_report {
    const struct verdict *host;
    struct domain_row *rows;
    size_t count;
    bool in_full;                  /* there is one row, which was asked for by name */
    struct perf_users *perf_users; /* if they could be costing that guest its samples, or NULL */
};

/* Watches the running ones for a moment, and adds what they are losing to their trouble. */
void domains_watch_losses(struct domain_row *rows, size_t count);

void domains_write_text(const struct domains_report *report, struct buffer *out);
void domains_write_json(const struct domains_report *report, struct buffer *out);
