/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/capability.h"

const char *const capability_names[CAPABILITY_COUNT] = {
#define CAPABILITY(code, name, property, needs) name,
#include "model/capabilities.inc"
};

static const capability_set direct_needs[CAPABILITY_COUNT] = {
#define CAPABILITY(code, name, property, needs) (needs),
#include "model/capabilities.inc"
};

#define CAPABILITY(code, name, property, needs) \
    _Static_assert((needs) < NEEDS(code), name " must come after what it needs");
#include "model/capabilities.inc"

capability_set capability_with_needs(enum capability capability)
{
    capability_set set = capability_bit(capability);

    for (int each = (int)capability; each >= 0; each--)
        if (capability_in(set, (enum capability)each))
            set |= direct_needs[each];
    return set;
}
