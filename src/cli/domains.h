/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* One line of `pebsprobe domains`. */

#include "host/loss.h"
#include "policy/audit.h"

struct domain_row {
    char name[256], uuid[64];
    bool active, fixed;
    struct audit audit;
    struct losses losses; /* known if it runs on pebsprobe's KVM modules */
    struct error error;   /* why it could not be read or fixed, or empty */
};

void domains_write_text(const struct domain_row *rows, size_t count, struct buffer *out);
void domains_write_json(const struct domain_row *rows, size_t count, const struct verdict *verdict,
                        struct buffer *out);
