/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the capabilities that a guest is to get into changes of its configuration. */
#include "policy/rules.h"

static void plan_cpu(const struct inputs *inputs, capability_set given, bool unmask,
                     struct plan *plan)
{
    const struct guest *guest = inputs->guest;
    bool counters = capability_in(given, CAPABILITY_COUNTERS);

    if (counters && guest->pmu != STATE_YES)
        plan->pmu = STATE_YES;
    if (capability_in(given, CAPABILITY_PT) && guest->intel_pt != STATE_YES)
        plan->intel_pt = STATE_YES;
    /* With it Linux gives perf no TSC, by which alone a trace's tasks are told apart. */
    plan->hide_kvmclock = capability_in(given, CAPABILITY_PT) && guest->kvmclock == STATE_UNKNOWN;

    if (plan->pebs_property) {
        plan->passthrough = guest->cpu == CPU_DEFAULT;
        return;
    }

    plan->passthrough =
        guest->cpu != CPU_PASSTHROUGH && (unmask || capability_in(given, CAPABILITY_LBR) ||
                                          (counters && cpu_host_model_may_differ(inputs)));
    plan->mask_tsx =
        plan->passthrough && guest->cpu == CPU_NAMED && cpu_model_name_masks_tsx(guest->model);
    if (unmask) {
        plan->migratable = STATE_NO;
        return;
    }
    if (guest->kvm && (guest->cpu == CPU_PASSTHROUGH || plan->passthrough) &&
        host_may_offer_pebs(inputs))
        plan->migratable = STATE_YES;

    /* QEMU aborts without ds under migratable=off. The default CPU has no ds to hide. */
    const struct guest result = guest_after(*guest, plan);
    if (result.migratable != STATE_NO &&
        (counters ? result.cpu != CPU_DEFAULT
                  : guest_sees_format_0(&result) && host_may_offer_pebs(inputs))) {
        plan->hide_ds = guest->ds == STATE_UNKNOWN;
        plan->hide_dtes64 = guest->dtes64 == STATE_UNKNOWN;
    }
}

/* Only where the user has not said otherwise. */
static void plan_hiding(const struct inputs *inputs, capability_set declined, struct plan *plan)
{
    const struct guest *guest = inputs->guest;
    const struct guest result = guest_after(*guest, plan);
    capability_set unwanted = barred_but_given(inputs, &result);

    FOR_EACH_CAPABILITY(capability)
        if (guest_is_configured_for(&result, capability))
            unwanted |= declined & capability_bit(capability);

    plan->set_lbr_format |= capability_in(unwanted, CAPABILITY_LBR) && !guest->sets_lbr_format;
    if (*guest->cpu_argument)
        return;
    if (capability_in(unwanted, CAPABILITY_COUNTERS) && guest->pmu == STATE_UNKNOWN)
        plan->pmu = STATE_NO;
    if (capability_in(unwanted, CAPABILITY_PT) && guest->intel_pt == STATE_UNKNOWN)
        plan->intel_pt = STATE_NO;
}

struct plan plan_changes(const struct inputs *inputs, capability_set given, capability_set declined)
{
    const struct guest *guest = inputs->guest;
    bool pebs = capability_in(given, CAPABILITY_PEBS), lbr = capability_in(given, CAPABILITY_LBR);
    bool unmask = pebs ? !inputs->by_property : lbr && !host_may_offer_pebs(inputs);
    struct plan plan = {
        .pebs_property = pebs && inputs->by_property,
        .lock = pebs && !guest->locked,
        .lock_by_argument = pebs && guest->pod.present,
        /* QEMU cannot discard a locked page, and logs an error each time that it tries. */
        .stop_page_reporting = pebs && guest->reports_free_pages,
    };

    if (!*guest->cpu_argument)
        plan_cpu(inputs, given, unmask, &plan);
    else if (unmask && guest->migratable == STATE_UNKNOWN)
        plan.migratable = STATE_NO;

    if (lbr && !pebs && !unmask && !guest->sets_lbr_format) {
        plan.set_lbr_format = true;
        plan.lbr_format = (unsigned)inputs->host->lbr_format;
    }
    plan_hiding(inputs, declined, &plan);
    return plan;
}
