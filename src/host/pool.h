/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * A pool is the hosts between which a guest with PEBS can move: they are alike in all that the
 * guest learns at boot. A host's key is that of a guest which takes all that is offered.
 */

#include "host/facts.h"
#include "vpmu/abi.h"

struct pool_key {
    bool known;
    uint32_t value[POOL_FIELD_COUNT];
};

struct pool_key pool_key_from_facts(const struct facts *facts);

/* As our QEMU has it for a guest on that host, which need not take PT. */
struct pool_key pool_key_for_guest(struct pool_key host, bool takes_pt);

/* Whether both are known and differ. OUT then says in what. */
bool pool_keys_differ(const struct pool_key *guest, const struct pool_key *host,
                      char out[static 160]);
