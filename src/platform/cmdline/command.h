/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A QEMU command line whose -cpu may say pebs=true. */

#include "base/error.h"
#include "guest/guest.h"

struct qemu_command {
    const char *const *argv; /* ends in NULL */
    size_t cpu, overcommit;  /* the index of the last value of each, or 0 */
    size_t request;          /* the same for the last -cpu that has a request */
    size_t balloon;          /* the same for a balloon that reports free pages */
    uint64_t ram;            /* bytes of the guest's memory that are in no backend */
    const char *ram_path;    /* where those are mapped from, or NULL */
    uint64_t boot_vcpus;     /* those that -smp makes itself, or 0 for all */
    struct guest guest;
    enum arrival arrival;
};

int qemu_command_parse(const char *const *argv, struct qemu_command *command, struct error *error);

/* Fails if a request is in a place where it would have no effect. */
int qemu_command_check_request(const struct qemu_command *command, struct error *error);
