/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verdict/remedy.h"

#include "capability/definition.h"
#include "host/series.h"

#define USE_A_XEON "Run the guest on a bare-metal Xeon from Ice Lake to Granite Rapids."

bool remedy_takes_other_host(const struct traits *host, enum reason_code code)
{
    const struct cure *cure = cure_find(code);

    return cure && cure->suits && !cure->suits(host);
}

bool remedy_may_build_qemu(const struct traits *host)
{
    /* Ubuntu's package is made from Debian's. */
    return !host->kernel.backports ||
           strstr(host->facts->item[FACT_KERNEL_RELEASE].text, "-generic");
}

const char *remedy_find(const struct traits *host, enum reason_code code)
{
    const struct cure *cure = cure_find(code);

    if (code == REASON_NO_QEMU && !can_give_pebs(host))
        return USE_A_XEON;
    if (code == REASON_NO_QEMU && !remedy_may_build_qemu(host))
        return "Shut the guest down to move it. pebsprobe's QEMU is built on Debian and Ubuntu "
               "only.";
    if (!cure)
        return NULL;

    if (remedy_takes_other_host(host, code))
        return cure->other_host ?: USE_A_XEON;
    if (host->our_module)
        return cure->if_loaded;
    if (!host->kernel.known)
        return NULL;
    return kernel_series_tried(host->kernel) ? cure->if_missing
                                     : cure->other_kernel ?: "Profile from the host. " MODULES_DO_NOT_FIT;
}

void remedy_apply(const struct traits *host, struct reasons *reasons)
{
    FOR_EACH_REASON(reason, reasons)
        reasons_set_fix(reasons, reason->code, remedy_find(host, reason->code));
}
