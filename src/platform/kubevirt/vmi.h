/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What a KubeVirt VirtualMachineInstance asks for, and what its domain's XML does not tell. */

#include "base/error.h"
#include "guest/guest.h"
#include "model/platform-fix.h"

struct vmi {
    struct requests requests; /* none without the annotation */
    bool may_lock, evicted_live;
    struct pod pod;
    bool running;
    enum arrival arrival;
};

int vmi_parse(const char *text, struct vmi *vmi, struct error *error);
