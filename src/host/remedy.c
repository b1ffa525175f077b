/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/remedy.h"

#include "base/text.h"
#include "config.h"

#define USE_A_XEON "Run the guest on a bare-metal Xeon from Ice Lake to Granite Rapids."
#define DO_NOT_FIT \
    "pebsprobe's KVM modules do not build for this kernel, only for Debian's " KVM_SERIES "."

/* Our modules stand down on the others. */
static bool can_run_modules(const struct traits *host)
{
    return host->nested != STATE_YES && host->hybrid != STATE_YES && host->pmu != STATE_NO &&
           host->format != PEBS_FORMAT_ARCHITECTURAL;
}

static bool can_give_pebs(const struct traits *host)
{
    return can_run_modules(host) && host->class != CLASS_SKYLAKE && host->class != CLASS_NO_PEBS;
}

static bool has_large_cores(const struct traits *host)
{
    return can_give_pebs(host) && (!host->model || host->model->silicon == SILICON_EPT_FRIENDLY);
}

/* known_cores in the modules' extra_regs.c */
static bool has_known_offcore(const struct traits *host)
{
    return has_large_cores(host) || (can_give_pebs(host) && host->model->flags & MODEL_FEW_EVENTS);
}

/* A trace can go through EPT from Ice Lake on, which also brought version 5 of the PMU. */
static bool can_trace(const struct traits *host)
{
    return can_run_modules(host) && host->isolation != STATE_NO;
}

static bool has_pebs_via_pt(const struct traits *host)
{
    return can_give_pebs(host) && (!host->model || host->model->flags & MODEL_PEBS_VIA_PT);
}

#define WITH(options)                   \
    "Load kvm_intel with " options ".", \
        "Install pebsprobe-kvm-dkms, and load kvm_intel with " options "."

static const struct cure {
    enum reason_code code;
    bool (*suits)(const struct traits *host); /* NULL for any host that has the reason */
    const char *if_loaded, *if_missing;
    const char *other_host, *other_kernel; /* NULL for the usual words */
} cures[] = {
    { REASON_NO_ADAPTIVE, can_give_pebs, WITH("full_pmu=1") },
    { REASON_NO_LOAD_LATENCY, can_give_pebs, WITH("full_pmu=1") },
    { REASON_FEW_EVENTS, can_give_pebs, WITH("full_pmu=1") },
    { REASON_SHORT_PERIOD, can_give_pebs, WITH("full_pmu=1") },
    { REASON_NO_OFFCORE, has_known_offcore, WITH("full_pmu=1") },
    { REASON_NO_FRONTEND, has_large_cores, WITH("full_pmu=1") },
    { REASON_NO_TOPDOWN, has_large_cores, WITH("full_pmu=1") },
    { REASON_ARCH_LBR, can_run_modules, WITH("full_pmu=1") },
    { REASON_KVM_NO_PT, can_trace, WITH("guest_pt=1") },
    { REASON_PT_BROKEN, can_trace, WITH("pt_mode=0 and guest_pt=1") },
    { REASON_KVM_NO_PEBS_VIA_PT, has_pebs_via_pt, WITH("full_pmu=1 and guest_pt=1"),
      "Use ordinary PEBS, or run the guest on Sierra Forest." },
    { REASON_LBR_LEAK, .if_missing = "Install pebsprobe-kvm-dkms, and reload KVM.",
      .other_kernel = "Give the guests that you trust leaks='allow' in the policy. " DO_NOT_FIT },
};

static const struct cure *find_cure(enum reason_code code)
{
    FOR_EACH(cure, cures)
        if (cure->code == code)
            return cure;
    return NULL;
}

static bool modules_fit(struct kernel kernel)
{
    char series[32];

    text_format(series, sizeof(series), " %u.%u ", kernel.major, kernel.minor);
    return !kernel.backports && strstr(" " KVM_SERIES " ", series);
}

bool remedy_takes_other_host(const struct traits *host, enum reason_code code)
{
    const struct cure *cure = find_cure(code);

    return cure && cure->suits && !cure->suits(host);
}

bool remedy_may_build_qemu(const struct traits *host)
{
    return !host->kernel.backports;
}

const char *remedy_find(const struct traits *host, enum reason_code code)
{
    const struct cure *cure = find_cure(code);

    if (code == REASON_NO_QEMU && !can_give_pebs(host))
        return USE_A_XEON;
    if (code == REASON_NO_QEMU && !remedy_may_build_qemu(host))
        return "Shut the guest down to move it. pebsprobe's QEMU is built on Debian only.";
    if (!cure)
        return NULL;

    if (remedy_takes_other_host(host, code))
        return cure->other_host ?: USE_A_XEON;
    if (host->our_module)
        return cure->if_loaded;
    if (!host->kernel.known)
        return NULL;
    return modules_fit(host->kernel) ? cure->if_missing
                                     : cure->other_kernel ?: "Profile from the host. " DO_NOT_FIT;
}

void remedy_apply(const struct traits *host, struct reasons *reasons)
{
    FOR_EACH_REASON(reason, reasons)
        reasons_set_fix(reasons, reason->code, remedy_find(host, reason->code));
}
