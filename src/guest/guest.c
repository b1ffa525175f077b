/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/guest.h"

#include "base/text.h"

const char *const request_names[REQUEST_COUNT] = { NULL,       "require", "force",
                                                   "optional", "disable", "forbid" };

bool request_wants_pebs(enum request request)
{
    return request == REQUEST_REQUIRE || request == REQUEST_FORCE || request == REQUEST_OPTIONAL;
}

/* QEMU's migratable filter drops the bits of MSR 0x345 that have no name, which is all of PEBS. */
bool guest_is_unmasked(const struct guest *guest)
{
    if (!guest->kvm)
        return false;
    return guest->override_unmasks ||
           (guest->cpu == CPU_PASSTHROUGH && guest->migratable == STATE_NO &&
            guest->pmu != STATE_NO && guest->pdcm != STATE_NO);
}

bool guest_sees_format_0(const struct guest *guest)
{
    bool pmu =
        guest->pmu == STATE_YES || (guest->pmu == STATE_UNKNOWN && guest->cpu == CPU_PASSTHROUGH);
    bool inherits = guest->cpu == CPU_PASSTHROUGH || guest->cpu == CPU_HOST_MODEL;
    bool shown = inherits ? guest->ds != STATE_NO && guest->dtes64 != STATE_NO
                          : guest->ds == STATE_YES && guest->dtes64 == STATE_YES;

    return guest->kvm && pmu && shown && !guest_is_unmasked(guest);
}

bool path_is_dax(const char *path)
{
    return text_after(path, "/dev/dax") != NULL;
}
