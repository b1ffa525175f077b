/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* All that the hosts of a pool are alike in. */

#include "verdict/verdict.h"

#define QEMU_UNREAD 1 /* in place of a release */

struct likeness {
    char cpu[64];
    struct pool_key key;
    bool nested;
    int pebs_format, lbr_format; /* as a guest would get them; -1 if not known */
    unsigned qemu;               /* the release of ours, which sets the machine types; 0 if none */
};

struct likeness likeness_of(const struct facts *facts, const struct verdict *verdict);

/* A name for the pool that depends on no other host. The macro's lives until the end of the block.
 */
const char *pool_id(const struct likeness *likeness, char out[static 16]);
#define POOL_ID(likeness) pool_id(likeness, (char[16]){ 0 })
