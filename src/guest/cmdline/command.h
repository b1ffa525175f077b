/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A QEMU command line whose -cpu may say pebs=true. */

#include "base/buffer.h"
#include "policy/decision.h"

struct qemu_command {
    const char *const *argv; /* ends in NULL */
    size_t cpu, overcommit;  /* the index of the last value of each, or 0 */
    size_t request;          /* the same for the last -cpu that names pebs */
    struct guest guest;
    enum arrival arrival;
};

int qemu_command_parse(const char *const *argv, struct qemu_command *command, struct error *error);

/* Fails if pebs is asked for in a place where it would have no effect. */
int qemu_command_check_request(const struct qemu_command *command, struct error *error);

struct qemu_rewrite {
    const char **argv; /* its strings are the original's or the two below */
    struct buffer cpu, overcommit;
};

/* Takes pebs out of the command and carries out PLAN. */
int qemu_command_rewrite(const struct qemu_command *command, const struct plan *plan,
                         struct qemu_rewrite *rewrite);
void qemu_rewrite_clear(struct qemu_rewrite *rewrite);
