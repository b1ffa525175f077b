/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "guest/guest.h"

/* Notes in GUEST whether this node's pve-qemu-kvm would save it in spite of invtsc. */
void proxmox_probe_package(struct guest *guest);
