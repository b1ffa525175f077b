/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What a reason's fix comes to on a platform whose users see neither XML nor QEMU. */

#include "model/reason.h"

#define PROXMOX_NEW_LINE "Run 'qm showcmd VMID | pebsprobe proxmox', and set that line."
#define VMI_ANNOTATION "pebsprobe.org/requests"

struct platform_fix {
    enum reason_code reason;
    const char *text; /* NULL ends a table */
};

extern const struct platform_fix proxmox_fixes[], kubevirt_fixes[];
