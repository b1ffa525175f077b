/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * A pool is the hosts between which a guest with PEBS can move: they are alike in all that the
 * guest learns at boot. Our QEMU compares the same values at the head of its stream.
 */

#include "host/facts.h"

enum pool_field {
    POOL_CPU,             /* CPUID's signature without the stepping */
    POOL_CAPABILITIES,    /* the bits for PEBS, LBR and top-down in KVM's MSR 0x345 */
    POOL_COUNTERS,        /* EAX of KVM's leaf 0xA */
    POOL_FIXED_COUNTERS,  /* its EDX */
    POOL_EXTRA_REGISTERS, /* bit 0 for the off-core ones, and bit 1 for the front end's */
    POOL_FIELD_COUNT,
};

struct pool_key {
    bool known;
    uint32_t value[POOL_FIELD_COUNT];
};

struct pool_key pool_key_from_facts(const struct facts *facts);

/* Whether both are known and differ. OUT then says in what. */
bool pool_keys_differ(const struct pool_key *guest, const struct pool_key *host,
                      char out[static 160]);
