/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each capability asks of a guest and of the policy, beyond the host's verdict. */
#include "host/machine.h"
#include "policy/rules-memory.h"
#include "policy/rules.h"

static void check_pmu(const struct inputs *inputs, struct reasons *obstacles)
{
    cpu_find_pmu_conflicts(inputs->guest, obstacles);
    if (inputs->host->pmu_busy)
        reasons_add(obstacles, REASON_MEDIATED_BUSY);
}

static void check_counters(const struct inputs *inputs, struct reasons *obstacles)
{
    const struct guest *guest = inputs->guest;

    check_pmu(inputs, obstacles);
    /* QEMU's named models have no PMU by default. */
    if (*guest->cpu_argument && guest->cpu != CPU_PASSTHROUGH && guest->pmu == STATE_UNKNOWN)
        reasons_add_detail(obstacles, REASON_QEMU_OVERRIDE, "%s lacks pmu=on", guest->cpu_argument);
}

/* KubeVirt's own types keep neither migratable='off' nor QEMU's arguments. */
static void check_sidecars(const struct guest *guest, struct reasons *obstacles)
{
    if (guest->pod.other_sidecar)
        reasons_add_detail(obstacles, REASON_OTHER_SIDECAR, "%s", guest->pod.other_sidecar);
}

static void check_pebs_property(const struct inputs *inputs, struct reasons *obstacles)
{
    const struct guest *guest = inputs->guest;

    cpu_find_feature_conflicts(guest, obstacles);
    cpu_find_model_conflicts(inputs, true, obstacles);
    /* An emulator of the user's own may have the property too; QEMU will tell. */
    if (guest->emulator == EMULATOR_OURS && inputs->host->emulator.has_pebs == STATE_NO)
        reasons_add(obstacles, REASON_NO_QEMU);
    if (guest->emulator == EMULATOR_OURS &&
        emulator_lacks_machine(&inputs->host->emulator, guest->machine))
        qemu_add_machine_reason(inputs->host->emulator.version, guest->machine, obstacles);
    if (guest->pebs_property && guest->emulator == EMULATOR_DEFAULT && inputs->starting)
        reasons_add_detail(obstacles, REASON_OTHER_EMULATOR, "the stock QEMU has no pebs=on");
}

static void check_pebs(const struct inputs *inputs, struct reasons *obstacles)
{
    const char *saveable = inputs->by_property ? NULL : cpu_why_saveable(inputs);

    check_pmu(inputs, obstacles);
    check_sidecars(inputs->guest, obstacles);
    if (inputs->by_property)
        check_pebs_property(inputs, obstacles);
    else
        cpu_find_unmasking_conflicts(inputs, obstacles);
    lock_find_conflicts(inputs->guest, inputs->host, inputs->settings.require_lock, obstacles);
    if (inputs->arrival != ARRIVAL_RESTORE) /* it has run within this limit before */
        lock_check_hard_limit(inputs->guest, obstacles);
    /* A saved guest that is too large by itself could never come back. */
    if (inputs->arrival != ARRIVAL_RESTORE || inputs->settings.locked)
        lock_check_policy_limit(inputs->guest, &inputs->settings, obstacles);
    if (inputs->guest->saves_past_blockers)
        reasons_add_detail(obstacles, REASON_PROXMOX_SAVES, "%s", inputs->guest->qemu_package);
    if (!saveable || !host_has(inputs, CAPABILITY_PEBS))
        return;
    reasons_add_detail(obstacles, REASON_SAVEABLE, "%s", saveable);
    if (inputs->host->offers_invtsc == STATE_NO)
        reasons_set_fix(obstacles, REASON_SAVEABLE,
                        inputs->host->may_build_qemu
                            ? "Use pebsprobe's QEMU; see 'pebsprobe check pebs-migratable'."
                            : "Use a host whose TSC is invariant.");
}

static void check_lbr(const struct inputs *inputs, struct reasons *obstacles)
{
    const struct guest *guest = inputs->guest;

    check_sidecars(guest, obstacles);
    /* In a stored domain it is likelier to be ours, from a host that had to hide the LBR. */
    if (guest->sets_lbr_format && guest->lbr_format == 0 && !inputs->starting)
        reasons_add_detail(obstacles, REASON_LBR_FORMAT, "lbr-fmt=0");
    if (guest->hides_lbr_leaf && inputs->host->lbr_format == LBR_FORMAT_ARCHITECTURAL)
        reasons_add_detail(obstacles, REASON_QEMU_OVERRIDE, "-cpu level hides CPUID leaf 0x1C");
    if (inputs->with_pebs)
        return;
    if (!host_may_offer_pebs(inputs)) {
        cpu_find_unmasking_conflicts(inputs, obstacles);
        return;
    }

    /* migratable=off would bring PEBS along, so it takes lbr-fmt. */
    if (guest->pdcm == STATE_NO)
        reasons_add_detail(obstacles, REASON_FEATURE_OFF, "pdcm");
    cpu_find_model_conflicts(inputs, false, obstacles);
    if (inputs->host->lbr_format < 0 && host_has(inputs, CAPABILITY_LBR))
        reasons_add_detail(obstacles, REASON_FACT_UNREAD, "KVM's LBR format");
}

static void check_pt(const struct inputs *inputs, struct reasons *obstacles)
{
    const struct guest *guest = inputs->guest;

    if (guest->intel_pt == STATE_NO && !inputs->starting)
        reasons_add_detail(obstacles, REASON_FEATURE_OFF, "intel-pt");
    if (*guest->cpu_argument && !guest_is_configured_for(guest, CAPABILITY_PT))
        reasons_add_detail(obstacles, REASON_QEMU_OVERRIDE, "%s lacks intel-pt=on",
                           guest->cpu_argument);
}

static void check_migratable(const struct inputs *inputs, struct reasons *obstacles)
{
    if (!inputs->by_property && host_has(inputs, CAPABILITY_PEBS_MIGRATABLE)) {
        qemu_add_machine_reason(inputs->host->emulator.version, inputs->guest->machine, obstacles);
        reasons_add_detail(obstacles, REASON_OTHER_EMULATOR, "%s",
                           inputs->settings.stock_qemu ? "the policy says qemu='stock'" : "");
    }
    if (inputs->by_property && guest_blocks_migration(inputs->guest))
        reasons_add(obstacles, REASON_NOT_MIGRATABLE);
}

void find_obstacles(const struct inputs *inputs, enum capability capability,
                    struct reasons *obstacles)
{
    /* A capability that is not listed asks no more than those that it needs. */
    static void (*const checks[CAPABILITY_COUNT])(const struct inputs *, struct reasons *) = {
        [CAPABILITY_COUNTERS] = check_counters,
        [CAPABILITY_PEBS] = check_pebs,
        [CAPABILITY_LBR] = check_lbr,
        [CAPABILITY_PT] = check_pt,
        [CAPABILITY_PEBS_MIGRATABLE] = check_migratable,
    };

    if (!host_has(inputs, capability))
        reasons_extend(obstacles, &inputs->host->capability[capability].reasons);
    barred_find_denials(inputs, capability, obstacles);
    for (enum capability needed = capability + 1; needed-- > 0;)
        if (checks[needed] && capability_in(capability_with_needs(capability), needed))
            checks[needed](inputs, obstacles);
    /* PEBS and LBR bring the host's model number with them. */
    if (!inputs->with_pebs && (capability == CAPABILITY_COUNTERS || capability == CAPABILITY_PT))
        cpu_find_event_table_conflicts(inputs, obstacles);
}

bool has_obstacles(const struct inputs *inputs, enum capability capability)
{
    struct reasons obstacles = { 0 };

    find_obstacles(inputs, capability, &obstacles);
    return obstacles.count > 0;
}
