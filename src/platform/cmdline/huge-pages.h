/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "platform/cmdline/command.h"

/*
 * How many bytes of the command's memory this host has ready in its pools of huge pages. Proxmox
 * adds what is missing there only after its hookscript, and that takes RAM like any other lock.
 */
uint64_t qemu_command_probe_huge_pages(const struct qemu_command *command);
