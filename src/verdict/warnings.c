/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A warning tells what a prediction assumes, what an option that the administrator chose costs, or
 * what the host should be updated for. What can spoil a guest's profile by default is a "no".
 */
#include "verdict/warnings.h"

static void add_assumptions(const struct traits *host, const struct answer *pebs,
                            struct reasons *warnings)
{
    if (pebs->measured)
        return;
    if (host->facts->source != SOURCE_DUMP)
        reasons_add_detail(warnings, REASON_KVM_UNREAD, "%s",
                           host->facts->item[FACT_KVM_CPUID_1].text);
    if (host->format_assumed &&
        (host->model->silicon == SILICON_BY_FORMAT || host->format == PEBS_FORMAT_ARCHITECTURAL))
        reasons_add_detail(warnings, REASON_FORMAT_ASSUMED, "format %u", host->format);
    if (pebs->state == STATE_YES &&
        kernel_has_fix(host->kernel, FIX_ADAPTIVE_LEAK) == STATE_UNKNOWN)
        reasons_add(warnings, REASON_PATCH_ASSUMED);
}

/* These two kernel faults need the host to sample precisely itself. */
static void add_updates(const struct traits *host, struct reasons *warnings)
{
    if (host->kernel.backports)
        return;
    if (kernel_has_fix(host->kernel, FIX_GUEST_MSRS) == STATE_NO)
        reasons_add(warnings, REASON_BELOW_GUEST_MSRS);
    if (kernel_has_fix(host->kernel, FIX_DRAIN_REENTRY) == STATE_NO)
        reasons_add(warnings, REASON_BELOW_DRAIN_REENTRY);
}

void warnings_collect(const struct traits *host, struct verdict *verdict)
{
    const struct answer *pebs = &verdict->capability[CAPABILITY_PEBS];
    struct reasons *warnings = &verdict->warnings;

    add_assumptions(host, pebs, warnings);
    /* The guests that run already go on running the old code. */
    if (verdict->emulator.outdated)
        reasons_add_detail(warnings, REASON_QEMU_OUTDATED, "%s against %s",
                           verdict->emulator.version, verdict->emulator.stock_version);
    if (verdict->capability[CAPABILITY_PT].state == STATE_YES)
        reasons_add(warnings, REASON_PT_SHARED);
    if (pebs->state == STATE_YES && host->our_adaptive)
        reasons_add(warnings, REASON_EXPERIMENTAL);
    if (pebs->state == STATE_YES)
        add_updates(host, warnings);
}
