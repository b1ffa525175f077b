/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* `domains --enable`, `--refresh` and `--revert`: an edit, with what it comes to. */

#include "domains/connection.h"
#include "domains/edit.h"

struct change_row {
    char name[256];
    struct decision decision;
    struct buffer diff; /* empty if the definition stays as it is; never with a password */
    bool power_cycle;   /* it runs, or is saved, with other settings than it will start with */
    struct error error; /* why it was not changed, unless it is refused; or empty */
};

struct change_options {
    struct edit edit;
    const struct context *context;
    const char *name; /* or NULL, for every domain that has opted in */
    bool dry_run;
};

/* Called once for each domain, when it has been dealt with. */
typedef void change_visitor(const struct change_row *row, void *data);

/* Each domain is changed whole or not at all. Returns how many were refused or have failed. */
int domains_change(virConnect *connection, const struct change_options *options,
                   change_visitor *visitor, void *data, struct error *error);
