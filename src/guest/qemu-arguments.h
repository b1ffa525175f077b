/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What QEMU would do with its arguments, from a command line or from <qemu:commandline>. */

#include <stddef.h>

#include "guest/guest.h"

enum {
    SMP_CPUS,
    SMP_MAXCPUS,
    SMP_FIRST_LEVEL, /* of the topology, from sockets to threads */
    SMP_KEY_COUNT = SMP_FIRST_LEVEL + 6,
};

struct qemu_arguments {
    size_t cpu, overcommit; /* the index of the last value of each, or 0 */
    size_t request;         /* the same for the last -cpu that has a request */
    size_t balloon;         /* the same for a balloon that reports free pages */
    bool locks;             /* the last -overcommit has mem-lock=on */
    bool reads_config;
    enum state kvm; /* STATE_UNKNOWN if no accelerator is named */
    enum arrival arrival;

    bool has_ram;
    uint64_t ram, backends;  /* bytes: -m, and the memory backends that take the host's RAM */
    bool ram_is_in_backends; /* by -numa memdev= or -machine memory-backend= */
    const char *ram_path;    /* -mem-path, or NULL */

    uint64_t smp[SMP_KEY_COUNT]; /* 0 where it is not given */
};

struct qemu_backend {
    uint64_t size;
    char path[256]; /* or empty */
    bool hugetlb;
    uint64_t page_size; /* with hugetlb; 0 is the host's default */
};

/* Reads the value of an -object. Returns false if it is no memory backend. */
bool qemu_backend_read(const char *value, struct qemu_backend *backend);

/*
 * Reads WORDS, which end in NULL, from index FIRST on. GUEST is changed where they overrule it, but
 * for its request, its memory and its lock, which the caller knows more about.
 */
void qemu_arguments_read(const char *const *words, size_t first, struct qemu_arguments *arguments,
                         struct guest *guest);
