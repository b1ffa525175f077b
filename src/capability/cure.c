/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "capability/cure.h"

/* Our modules stand down on the others. */
bool can_run_modules(const struct traits *host)
{
    return host->nested != STATE_YES && host->hybrid != STATE_YES && host->pmu != STATE_NO;
}

bool can_give_pebs(const struct traits *host)
{
    return can_run_modules(host) && host->class != CLASS_SKYLAKE && host->class != CLASS_NO_PEBS;
}

bool has_large_cores(const struct traits *host)
{
    return can_give_pebs(host) && (!host->model || host->model->silicon == SILICON_EPT_FRIENDLY);
}
