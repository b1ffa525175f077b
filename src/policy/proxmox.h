/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The decisions for a Proxmox VM, with Proxmox's own fixes. */

#include "platform/proxmox/vm.h"
#include "policy/context.h"
#include "policy/decision.h"

/* For a new args: line. ASKED may name nothing, and then the VM's present requests stand. */
void proxmox_decide_line(const struct proxmox_vm *vm, const struct requests *asked,
                         const struct context *context, struct decision *decision);

/* CONTEXT is used only if the VM has our marker. */
void proxmox_decide_start(const struct proxmox_vm *vm, const struct context *context,
                          struct decision *decision);
