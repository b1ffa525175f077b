/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A guest's configuration, as far as its PMU goes, whether it came from XML or a command line. */

#include <stdint.h>

#include "guest/request.h"
#include "host/pool.h"
#include "model/state.h"

/* How a guest that is about to run got here. */
enum arrival {
    ARRIVAL_BOOT,
    ARRIVAL_RESTORE,
    ARRIVAL_LIVE_MIGRATION
};

enum guest_cpu {
    CPU_DEFAULT, /* the user chose none */
    CPU_NAMED,
    CPU_HOST_MODEL,
    CPU_PASSTHROUGH, /* host-passthrough or maximum */
};

enum guest_emulator {
    EMULATOR_OTHER,   /* the user's choice, which stands */
    EMULATOR_DEFAULT, /* the one that libvirt picks, which we may replace */
    EMULATOR_OURS,
};

/* What KubeVirt puts around a guest. All zeros elsewhere. */
struct pod {
    bool present;
    uint64_t memory;           /* bytes that QEMU may take, beside any huge pages */
    uint64_t lock_limit;       /* its RLIMIT_MEMLOCK, which libvirt cannot raise */
    const char *vfio_device;   /* the setting that gives it one, or NULL */
    const char *other_sidecar; /* the same for a hook that may run after ours */
};

struct guest {
    char name[256];
    char flavor[256]; /* OpenStack Nova's, or empty */
    struct requests requests;
    char repeat[64]; /* where an element that would be rewritten comes twice, or empty */

    bool kvm; /* KVM on x86 */
    bool confidential;
    bool evicted_live; /* KubeVirt migrates it to drain a node */
    struct pod pod;
    enum guest_emulator emulator;
    char machine[64];      /* its machine type, or empty */
    bool renewed_at_reset; /* our hook can give it a fresh VM then */
    bool perf_events;      /* libvirt counts hardware events on its threads */
    bool pebs_property;    /* QEMU is given pebs=on */
    struct pool_key pool;  /* of the host that it booted on, if it runs and that was noted */
    enum guest_cpu cpu;
    char model[64];
    bool other_identity; /* a vendor or model number of its own */

    /* STATE_UNKNOWN where the user did not say. */
    enum state migratable, pmu, ds, dtes64, pdcm, invtsc, intel_pt, kvmclock;
    bool migratable_is_chosen; /* by the user, on a command line; in XML it may be by libvirt */
    bool fixed_tsc;
    bool saves_past_blockers; /* its QEMU saves it even with invtsc */
    char qemu_package[64];    /* the version for which that holds */
    bool hides_lbr_leaf;      /* CPUID's leaf for architectural LBR */
    bool sets_lbr_format;
    uint64_t lbr_format;    /* what it then insists on; 0 is no LBR */
    char pmu_obstacle[128]; /* an argument that leaves it without a working PMU, or empty */

    bool locked, virtio_mem, reports_free_pages;
    bool lock_declined;    /* by mem-lock=off */
    char lock_setting[32]; /* what it has in place of mem-lock=on, as it was written */
    bool cannot_lock;      /* KubeVirt leaves its QEMU the default limit */
    char
        lock_argument[128]; /* an -overcommit that overrules the XML and lacks the lock; or empty */
    uint64_t memory, hard_limit; /* bytes; 0 if not given */
    uint64_t hugepage_memory;    /* the part of memory that comes from the host's pool */
    bool memory_unknown;         /* a file that we do not read may set it */
    uint64_t vcpus;
    uint64_t io_threads;

    char cpu_argument[128]; /* a -cpu that overrules the XML, or empty */
    char cpu_device[64];    /* the type of a vCPU that is plugged in and not the host's, or empty */
    char override[128];     /* another argument that sets the CPU, or empty */
    bool override_unmasks;  /* it may turn migratable off, or PEBS on */
};

/* Mapping such a device takes none of the host's RAM. */
bool path_is_dax(const char *path);

/* Whether it would get CAPABILITY on a host that has it. */
bool guest_is_configured_for(const struct guest *guest, enum capability capability);

/* The same, but also where it only might: PT reaches a guest that has no PMU, too. */
bool guest_may_see(const struct guest *guest, enum capability capability);

/* Whether invtsc keeps QEMU from saving and moving it. See kvm_arch_init_vcpu() there. */
bool guest_blocks_migration(const struct guest *guest);

/* Whether the guest is given all of the PMU that KVM offers. */
bool guest_is_unmasked(const struct guest *guest);

/* Whether, on a host that offers PEBS, it would see DS without a usable record format. */
bool guest_sees_format_0(const struct guest *guest);
