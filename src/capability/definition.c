/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "capability/definition.h"

const struct capability_definition *const capability_definitions[CAPABILITY_COUNT] = {
#define CAPABILITY(code, ...) &capability_##code,
#include "model/capabilities.inc"
};

const struct trial_definition *const trial_definitions[TRIAL_COUNT] = {
#define TRIAL(code, name) &trial_##code,
#include "model/capabilities.inc"
};

const char *const trial_names[TRIAL_COUNT] = {
#define TRIAL(code, name) name,
#include "model/capabilities.inc"
};

const struct cure *cure_find(enum reason_code code)
{
    FOR_EACH_CAPABILITY(capability)
        FOR_EACH(cure, capability_definitions[capability]->cures)
            if (cure->if_missing && cure->code == code)
                return cure;
    return NULL;
}
