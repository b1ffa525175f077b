/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A guest's configuration, as far as PEBS goes, whether it came from XML or a command line. */

#include "host/facts.h"

/* libvirt's feature policies. */
enum request {
    REQUEST_NONE,
    REQUEST_REQUIRE,
    REQUEST_FORCE,
    REQUEST_OPTIONAL,
    REQUEST_DISABLE,
    REQUEST_FORBID,
    REQUEST_COUNT,
};

extern const char *const request_names[REQUEST_COUNT];

enum guest_cpu {
    CPU_DEFAULT, /* the user chose none */
    CPU_NAMED,
    CPU_HOST_MODEL,
    CPU_PASSTHROUGH, /* host-passthrough or maximum */
};

struct guest {
    char name[256];
    char flavor[256]; /* OpenStack Nova's, or empty */
    enum request request;
    char repeat[64]; /* where an element that would be rewritten comes twice, or empty */

    bool kvm; /* KVM on x86 */
    bool confidential;
    enum guest_cpu cpu;
    char model[64];
    bool other_identity; /* a vendor or model number of its own */

    /* STATE_UNKNOWN where the user did not say. */
    enum state migratable, pmu, ds, dtes64, pdcm, invtsc;
    bool fixed_tsc;

    bool locked, virtio_mem;
    bool lock_declined;          /* in so many words, which only a command line can do */
    uint64_t memory, hard_limit; /* bytes; 0 if not given */

    bool overridden;       /* raw QEMU arguments touch the CPU or the lock */
    bool override_unmasks; /* and may turn migratable off */
};

bool request_wants_pebs(enum request request);

/* Whether the guest is given all of the PMU that KVM offers. */
bool guest_is_unmasked(const struct guest *guest);

/* Whether, on a host that offers PEBS, it would see DS without a usable record format. */
bool guest_sees_format_0(const struct guest *guest);
