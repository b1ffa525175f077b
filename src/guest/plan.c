/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/plan.h"

struct guest guest_after(struct guest guest, const struct plan *plan)
{
    if (plan->passthrough)
        guest.cpu = CPU_PASSTHROUGH;
    if (plan->hide_ds)
        guest.ds = STATE_NO;
    if (plan->hide_dtes64)
        guest.dtes64 = STATE_NO;
    if (plan->hide_kvmclock)
        guest.kvmclock = STATE_NO;
    if (plan->migratable != STATE_UNKNOWN)
        guest.migratable = plan->migratable;
    if (plan->pmu != STATE_UNKNOWN)
        guest.pmu = plan->pmu;
    if (plan->intel_pt != STATE_UNKNOWN)
        guest.intel_pt = plan->intel_pt;
    if (plan->set_lbr_format) {
        guest.sets_lbr_format = true;
        guest.lbr_format = plan->lbr_format;
    }
    if (plan->pebs_property) {
        guest.emulator = EMULATOR_OURS;
        guest.pebs_property = true;
    }
    guest.locked |= plan->lock;
    guest.reports_free_pages &= !plan->stop_page_reporting;
    return guest;
}
