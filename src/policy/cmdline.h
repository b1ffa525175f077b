/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "platform/cmdline/command.h"
#include "policy/context.h"
#include "policy/decision.h"

/*
 * Holds REWRITTEN, which carries out DECISION for COMMAND, to the same check as a libvirt domain's
 * start. DECISION becomes the refusal if there is one.
 */
int cmdline_check_start(const struct qemu_command *command, const char *const *rewritten,
                        const struct context *context, struct decision *decision,
                        struct error *error);
