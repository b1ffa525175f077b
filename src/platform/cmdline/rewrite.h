/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "guest/plan.h"
#include "platform/cmdline/command.h"

struct qemu_rewrite {
    const char **argv; /* its strings are the original's or the buffers below */
    struct buffer cpu, overcommit, balloon;
};

/* Takes the requests out of the command and carries out PLAN. */
int qemu_command_rewrite(const struct qemu_command *command, const struct plan *plan,
                         struct qemu_rewrite *rewrite);
void qemu_rewrite_clear(struct qemu_rewrite *rewrite);
