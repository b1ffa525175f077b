/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * A Proxmox VM, as `qm showcmd` prints it: Proxmox's own options, and then the VM's args: line.
 * Our options there begin with a marker, which docs/formats.md describes.
 */

#include "base/buffer.h"
#include "guest/plan.h"
#include "platform/cmdline/command.h"

struct proxmox_vm {
    struct buffer text; /* holds the words */
    const char **words;
    struct qemu_command whole; /* what QEMU would run */

    const char **others;      /* the words without ours */
    struct qemu_command base; /* what they would run */
    size_t args;              /* the index in others where the args: line begins */
    bool hibernated, is_template;

    bool has_marker;
    struct requests requests; /* the marker's */
    bool changed;             /* the settings that our options were made from */
};

int proxmox_vm_parse(const char *name, const struct buffer *input, struct proxmox_vm *vm,
                     struct error *error);
void proxmox_vm_clear(struct proxmox_vm *vm);

/* Appends the value of args:, with the user's own options and then those that carry out PLAN. */
int proxmox_vm_write_args(const struct proxmox_vm *vm, const struct requests *requests,
                          const struct plan *plan, struct buffer *out);
