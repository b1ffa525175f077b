/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Whether a host has a capability, and why not. */

#include "model/reason.h"
#include "model/state.h"

struct answer {
    enum state state;
    bool measured;
    struct reasons reasons; /* empty exactly when the state is yes */
};

static inline const char *answer_basis(const struct answer *answer)
{
    return answer->measured ? "measured" : "predicted";
}

static inline bool answer_is_only(const struct answer *answer, enum reason_code code)
{
    return answer->reasons.count == 1 && answer->reasons.item[0].code == code;
}
