/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/guest.h"

#include "base/text.h"

/* QEMU's migratable filter drops the bits of MSR 0x345 that have no name, which is all of PEBS. */
bool guest_is_unmasked(const struct guest *guest)
{
    if (!guest->kvm)
        return false;
    return guest->override_unmasks ||
           (guest->cpu == CPU_PASSTHROUGH && guest->migratable == STATE_NO &&
            guest->pmu != STATE_NO && guest->pdcm != STATE_NO);
}

bool guest_blocks_migration(const struct guest *guest)
{
    return !guest->fixed_tsc && (guest->invtsc == STATE_YES ||
                                 (guest->invtsc == STATE_UNKNOWN && guest_is_unmasked(guest)));
}

static bool has_pmu(const struct guest *guest)
{
    return guest->pmu == STATE_YES ||
           (guest->pmu == STATE_UNKNOWN && guest->cpu == CPU_PASSTHROUGH);
}

/* A capability with no setting of its own comes with those that it needs. */
static bool is_switched_on(const struct guest *guest, enum capability capability)
{
    switch (capability) {
    case CAPABILITY_COUNTERS:
        return has_pmu(guest) || guest->override_unmasks || guest->pebs_property;
    case CAPABILITY_PEBS:
        return guest_is_unmasked(guest) || guest->pebs_property;
    case CAPABILITY_LBR:
        return guest->sets_lbr_format ? guest->lbr_format != 0
                                      : guest_is_unmasked(guest) || guest->pebs_property;
    case CAPABILITY_PT:
        return guest->intel_pt == STATE_YES ||
               (guest->intel_pt == STATE_UNKNOWN && guest->cpu == CPU_PASSTHROUGH);
    case CAPABILITY_PEBS_MIGRATABLE:
        return guest->pebs_property && !guest_blocks_migration(guest);
    default:
        return true;
    }
}

bool guest_is_configured_for(const struct guest *guest, enum capability capability)
{
    FOR_EACH_CAPABILITY(needed)
        if (capability_in(capability_with_needs(capability), needed) &&
            !is_switched_on(guest, needed))
            return false;
    return guest->kvm;
}

bool guest_may_see(const struct guest *guest, enum capability capability)
{
    if (capability != CAPABILITY_PT)
        return guest_is_configured_for(guest, capability);
    return guest->kvm && (is_switched_on(guest, capability) ||
                          (guest->intel_pt == STATE_UNKNOWN && guest->cpu == CPU_HOST_MODEL));
}

bool guest_sees_format_0(const struct guest *guest)
{
    bool inherits = guest->cpu == CPU_PASSTHROUGH || guest->cpu == CPU_HOST_MODEL;
    bool shown = inherits ? guest->ds != STATE_NO && guest->dtes64 != STATE_NO
                          : guest->ds == STATE_YES && guest->dtes64 == STATE_YES;

    return guest->kvm && has_pmu(guest) && shown &&
           !guest_is_configured_for(guest, CAPABILITY_PEBS);
}

bool path_is_dax(const char *path)
{
    return text_after(path, "/dev/dax") != NULL;
}
