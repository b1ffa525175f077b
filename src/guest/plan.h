/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What must change in a guest's configuration. All zeros changes nothing. */

#include "guest/guest.h"

struct plan {
    bool pebs_property; /* with our QEMU */
    bool passthrough;
    bool mask_tsx; /* as the model that passthrough replaces did */
    bool hide_ds, hide_dtes64, hide_kvmclock;
    enum state migratable, pmu, intel_pt; /* STATE_UNKNOWN leaves each as it is */
    bool set_lbr_format;
    unsigned lbr_format;

    bool lock, stop_page_reporting;
    bool lock_by_argument; /* <locked/> would make libvirt lift the limit, which it may not */
};

struct guest guest_after(struct guest guest, const struct plan *plan);
