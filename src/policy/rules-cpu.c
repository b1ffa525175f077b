/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a guest's CPU settings allow. */
#include <inttypes.h>

#include "policy/rules.h"

/* Every QEMU that ours is built from has it. */
#define FIRST_MODEL_WITH_PEBS "Icelake-Server"

/* See kvm_arch_init_vcpu() in QEMU. */
const char *cpu_why_saveable(const struct inputs *inputs)
{
    if (inputs->guest->invtsc == STATE_NO)
        return "invtsc is disabled";
    if (inputs->guest->fixed_tsc)
        return "the TSC frequency is fixed";
    return inputs->host->offers_invtsc == STATE_NO ? "KVM does not offer invtsc here" : NULL;
}

void cpu_find_pmu_conflicts(const struct guest *guest, struct reasons *conflicts)
{
    if (!guest->kvm)
        reasons_add(conflicts, REASON_NOT_KVM);
    if (guest->confidential)
        reasons_add(conflicts, REASON_CONFIDENTIAL);
    if (guest->pmu == STATE_NO)
        reasons_add(conflicts, REASON_PMU_OFF);
    if (*guest->pmu_obstacle)
        reasons_add_detail(conflicts, REASON_PMU_ARGUMENT, "%s", guest->pmu_obstacle);
}

void cpu_find_feature_conflicts(const struct guest *guest, struct reasons *conflicts)
{
    const char *disabled = guest->ds == STATE_NO       ? "ds"
                           : guest->dtes64 == STATE_NO ? "dtes64"
                           : guest->pdcm == STATE_NO   ? "pdcm"
                                                       : NULL;

    if (disabled)
        reasons_add_detail(conflicts, REASON_FEATURE_OFF, "%s", disabled);
}

bool cpu_has_other_lbr_format(const struct inputs *inputs)
{
    return inputs->guest->lbr_format && inputs->host->lbr_format >= 0 &&
           inputs->guest->lbr_format != (uint64_t)inputs->host->lbr_format;
}

/* Our QEMU keeps a named model, and gives it the host's model number. */
static bool model_fits(const struct inputs *inputs, const char *name, bool keeps_model)
{
    if (cpu_model_matches_name(inputs->host->model, name))
        return true;
    /* A guest that has run has shown that it works, and libvirt has put a name for host-model. */
    return keeps_model && (inputs->arrival != ARRIVAL_BOOT ||
                           cpu_model_descends_from_name(inputs->host->model, name));
}

static void add_other_model(const struct inputs *inputs, struct reasons *conflicts)
{
    reasons_add_detail(conflicts, REASON_CPU_MODEL, "%s on %s", inputs->guest->model,
                       inputs->host->cpu);
}

/* A guest's Linux picks its tables of events by the model number, and would count the wrong ones.
 */
void cpu_find_event_table_conflicts(const struct inputs *inputs, struct reasons *conflicts)
{
    const struct guest *guest = inputs->guest;

    if (guest->cpu == CPU_NAMED && inputs->arrival == ARRIVAL_BOOT && inputs->host->model &&
        cpu_model_knows_name(guest->model) && !model_fits(inputs, guest->model, false))
        add_other_model(inputs, conflicts);
}

/* Every libvirt has a model for the CPUs up to Ice Lake, and gives a later one the nearest. */
bool cpu_host_model_may_differ(const struct inputs *inputs)
{
    return inputs->guest->cpu == CPU_HOST_MODEL && inputs->host->class == CLASS_EPT_FRIENDLY &&
           !cpu_model_matches_name(inputs->host->model, FIRST_MODEL_WITH_PEBS);
}

/* KVM gives PEBS and LBR only to a guest with the host's model number. */
void cpu_find_model_conflicts(const struct inputs *inputs, bool keeps_model,
                              struct reasons *conflicts)
{
    const struct guest *guest = inputs->guest;
    const struct verdict *host = inputs->host;

    if (guest->cpu == CPU_NAMED && !model_fits(inputs, guest->model, keeps_model)) {
        add_other_model(inputs, conflicts);
        if (keeps_model && model_fits(inputs, FIRST_MODEL_WITH_PEBS, true))
            reasons_set_fix(conflicts, REASON_CPU_MODEL,
                            "Use the model " FIRST_MODEL_WITH_PEBS ".");
    } else if (guest->other_identity) {
        reasons_add_detail(conflicts, REASON_CPU_MODEL, "it sets a vendor or model number");
        reasons_set_fix(conflicts, REASON_CPU_MODEL, "Remove that setting.");
    }
    if (cpu_has_other_lbr_format(inputs))
        reasons_add_detail(conflicts, REASON_LBR_FORMAT, "lbr-fmt=%" PRIu64 ", and KVM has %d",
                           guest->lbr_format, host->lbr_format);
    if (*guest->cpu_device && !keeps_model)
        reasons_add_detail(conflicts, REASON_CPU_DEVICE, "%s", guest->cpu_device);
    if (*guest->override)
        reasons_add_detail(conflicts, REASON_QEMU_OVERRIDE, "%s", guest->override);
    if (*guest->cpu_argument && guest->cpu != CPU_PASSTHROUGH && !keeps_model)
        reasons_add_detail(conflicts, REASON_QEMU_OVERRIDE, "%s is not -cpu host",
                           guest->cpu_argument);
}

/* What stands in the way of the host's CPU with migratable=off. */
void cpu_find_unmasking_conflicts(const struct inputs *inputs, struct reasons *conflicts)
{
    const struct guest *guest = inputs->guest;

    cpu_find_feature_conflicts(guest, conflicts);
    cpu_find_model_conflicts(inputs, false, conflicts);
    if (guest->evicted_live)
        reasons_add(conflicts, REASON_EVICTED_LIVE);
    if (guest->migratable_is_chosen && guest->migratable == STATE_YES && !inputs->starting)
        reasons_add_detail(conflicts, REASON_MIGRATABLE_CHOSEN, "it is on");
    /* In XML it is libvirt that writes migratable='on'; in an argument it is the user. */
    if (*guest->cpu_argument && guest->migratable == STATE_YES)
        reasons_add_detail(conflicts, REASON_QEMU_OVERRIDE, "%s has migratable on",
                           guest->cpu_argument);
}
