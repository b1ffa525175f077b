/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the evidence comes to. This is a pure function. */

#include "verify/evidence.h"

struct verify_finding {
    enum state state; /* for a check of isolation, "yes" is that it found nothing of the host's */
    bool counts;      /* for the overall state */
    struct reasons reasons;
};

struct verify_findings {
    enum state overall;
    struct verify_finding guest, capability[CAPABILITY_COUNT], isolation[ISOLATION_COUNT];
};

void verify_judge(const struct evidence *evidence, struct verify_findings *findings);
