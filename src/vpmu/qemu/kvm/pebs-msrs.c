/*
 * Moves the state of a guest with PEBS into and out of KVM.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "pebs.h"
#include "hw/i386/apic_internal.h"
#include "trace.h"

#define MSR_OFFCORE_0               0x1a6
#define MSR_OFFCORE_1               0x1a7
#define MSR_LBR_SELECT              0x1c8
#define MSR_LBR_TOS                 0x1c9
#define MSR_DEBUGCTL                0x1d9
#define MSR_SLOTS                   0x30c
#define MSR_METRICS                 0x329
#define MSR_OFFMODULE_0             0x3e0
#define MSR_PEBS_ENABLE             0x3f1
#define MSR_PEBS_DATA_CFG           0x3f2
#define MSR_PEBS_BASE               0x3f4
#define MSR_PEBS_INDEX              0x3f5
#define MSR_PEBS_LD_LAT             0x3f6
#define MSR_FRONTEND                0x3f7
#define MSR_DS_AREA                 0x600
#define MSR_LBR_FROM                0x680
#define MSR_LBR_TO                  0x6c0
#define MSR_LBR_INFO                0xdc0
#define MSR_RELOAD_FIXED0           0x1309
#define MSR_RELOAD_PMC0             0x14c1
/* By its bit in GLOBAL_CTRL.  The fixed counters follow 32 general ones. */
#define MSR_CFG_C(counter)          (0x1903 + 4 * (counter))

#define MISC_ENABLE_NO_BTS          BIT(11)
#define DEBUGCTL_LBR                BIT(0)
#define DEBUGCTL_FREEZE_LBRS        BIT(11)
#define DEBUGCTL_FREEZE_COUNTERS    BIT(12)
#define LBR_CTL_ENABLE              BIT(0)
#define DATA_CFG_LBR                BIT(3)
#define CFG_C_LBR                   (3ULL << 40)
#define CFG_C_ENABLE                BIT_ULL(63)
#define EVTSEL_INTERRUPT            BIT(20)
#define EVTSEL_ENABLE               BIT(22)
#define FIXED_CTRL_ENABLE           0x3
#define FIXED_CTRL_INTERRUPT        0x8
#define STATUS_THRESHOLD            BIT_ULL(54)
#define STATUS_TRACE_FULL           BIT_ULL(55)
#define STATUS_LBRS_FROZEN          BIT_ULL(58)
#define STATUS_COUNTERS_FROZEN      BIT_ULL(59)
#define STATUS_BUFFER_OVERFLOW      BIT_ULL(62)
#define FIRST_FIXED_COUNTER         32
#define SLOTS_COUNTER               3
#define COUNTER_WIDTH               48

/* Counter 0 and fixed counter 0 of Sapphire Rapids take no shorter period. */
#define PDIST_SHORTEST_PERIOD       128

#define MSRS_MAX                    (8 + 3 * PEBS_LBR_DEPTH)

typedef struct MsrList {
    int count;
    uint32_t index[MSRS_MAX];
    uint64_t *value[MSRS_MAX];
} MsrList;

static void list_add(MsrList *list, uint32_t index, uint64_t *value)
{
    assert(list->count < MSRS_MAX);
    list->index[list->count] = index;
    list->value[list->count++] = value;
}

/* Returns how many of them KVM took, or a negative errno. */
static int list_transfer(X86CPU *cpu, const MsrList *list, bool to_kvm)
{
    g_autofree struct kvm_msrs *msrs =
        g_malloc0(sizeof(*msrs) + list->count * sizeof(msrs->entries[0]));
    int i, done;

    msrs->nmsrs = list->count;
    for (i = 0; i < list->count; i++) {
        msrs->entries[i].index = list->index[i];
        msrs->entries[i].data = *list->value[i];
    }
    done = kvm_vcpu_ioctl(CPU(cpu), to_kvm ? KVM_SET_MSRS : KVM_GET_MSRS, msrs);
    for (i = 0; !to_kvm && i < done; i++) {
        *list->value[i] = msrs->entries[i].data;
    }
    return done;
}

static int list_transfer_all(X86CPU *cpu, const MsrList *list, bool to_kvm)
{
    int done = list_transfer(cpu, list, to_kvm);

    if (done >= 0 && done < list->count) {
        error_report("KVM refused to %s MSR 0x%" PRIx32, to_kvm ? "set" : "get",
                     list->index[done]);
        return -EINVAL;
    }
    return MIN(done, 0);
}

static bool access_msr(X86CPU *cpu, uint32_t index, uint64_t *value,
                       bool to_kvm)
{
    MsrList list = { 0 };

    list_add(&list, index, value);
    return list_transfer(cpu, &list, to_kvm) == 1;
}

/* With ignore_msrs, an unknown register reads as 0 and takes any value. */
static bool has_msr(X86CPU *cpu, uint32_t index)
{
    uint64_t value = 0, reserved = UINT64_MAX;

    return access_msr(cpu, index, &value, false) &&
           !access_msr(cpu, index, &reserved, true);
}

static bool is_adaptive(X86CPU *cpu)
{
    return x86_perf_capabilities(cpu) & PERF_CAP_PEBS_ADAPTIVE;
}

static bool is_architectural(X86CPU *cpu)
{
    return perf_cap_is_arch_pebs(x86_perf_capabilities(cpu));
}

static uint64_t *cfg_c_of(X86PebsState *pebs, int counter)
{
    return counter < FIRST_FIXED_COUNTER ? &pebs->gp_cfg_c[counter] :
           &pebs->fixed_cfg_c[counter - FIRST_FIXED_COUNTER];
}

static uint64_t find_cfg_c(X86CPU *cpu)
{
    uint64_t left = MAKE_64BIT_MASK(0, PEBS_GP_COUNTERS) |
                    MAKE_64BIT_MASK(FIRST_FIXED_COUNTER, PEBS_FIXED_COUNTERS);
    uint64_t found = 0;

    for (; is_architectural(cpu) && left; left &= left - 1) {
        if (has_msr(cpu, MSR_CFG_C(ctz64(left)))) {
            found |= BIT_ULL(ctz64(left));
        }
    }
    return found;
}

/* The counters with one of these bits in CFG_C. */
static uint64_t configured_with(X86CPU *cpu, uint64_t bits)
{
    uint64_t left, counters = 0;

    for (left = cpu->pebs_has.cfg_c; left; left &= left - 1) {
        if (*cfg_c_of(&cpu->pebs, ctz64(left)) & bits) {
            counters |= BIT_ULL(ctz64(left));
        }
    }
    return counters;
}

static int count_reloads(X86CPU *cpu, uint32_t first, int most)
{
    int count = 0;

    while ((x86_perf_capabilities(cpu) & PERF_CAP_OUTPUT_TO_PT) &&
           count < most && has_msr(cpu, first + count)) {
        count++;
    }
    return count;
}

void kvm_pebs_init_vcpu(X86CPU *cpu)
{
    if (!x86_has_pebs(cpu)) {
        return;
    }
    cpu->pebs_has = (X86PebsSupport) {
        .ld_lat = is_adaptive(cpu) && has_msr(cpu, MSR_PEBS_LD_LAT),
        .offcore = is_adaptive(cpu) && has_msr(cpu, MSR_OFFCORE_0),
        .offmodule = is_architectural(cpu) && has_msr(cpu, MSR_OFFMODULE_0),
        .frontend = is_adaptive(cpu) && has_msr(cpu, MSR_FRONTEND),
        .arch_lbr = perf_cap_is_arch_lbr(x86_perf_capabilities(cpu)) &&
                    has_msr(cpu, MSR_ARCH_LBR_CTL),
        .owed_records = has_msr(cpu, MSR_KVM_PEBS_OWED),
        .cfg_c = find_cfg_c(cpu),
        .gp_reloads = count_reloads(cpu, MSR_RELOAD_PMC0, PEBS_GP_RELOADS),
        .fixed_reloads = count_reloads(cpu, MSR_RELOAD_FIXED0,
                                       PEBS_FIXED_RELOADS),
    };
    kvm_pebs_register_abi();
}

void kvm_pebs_reset_vcpu(X86CPU *cpu)
{
    cpu->pebs = (X86PebsState) { 0 };

    /* The DS area would otherwise promise it, and KVM does not have it. */
    if (x86_has_pebs(cpu)) {
        cpu->env.msr_ia32_misc_enable |= MISC_ENABLE_NO_BTS;
    }
}

static void add_controls(X86CPU *cpu, MsrList *list)
{
    X86PebsState *pebs = &cpu->pebs;
    uint64_t left;
    int i;

    list_add(list, MSR_DS_AREA, &pebs->ds_area);
    if (is_architectural(cpu)) {
        list_add(list, MSR_PEBS_BASE, &pebs->base);
        list_add(list, MSR_PEBS_INDEX, &pebs->index);
    } else if (is_adaptive(cpu)) {
        list_add(list, MSR_PEBS_DATA_CFG, &pebs->data_cfg);
    }
    if (cpu->pebs_has.ld_lat) {
        list_add(list, MSR_PEBS_LD_LAT, &pebs->ld_lat);
    }
    if (cpu->pebs_has.offcore) {
        list_add(list, MSR_OFFCORE_0, &pebs->offcore[0]);
        list_add(list, MSR_OFFCORE_1, &pebs->offcore[1]);
    }
    for (i = 0; cpu->pebs_has.offmodule && i < ARRAY_SIZE(pebs->offcore); i++) {
        list_add(list, MSR_OFFMODULE_0 + i, &pebs->offcore[i]);
    }
    if (cpu->pebs_has.frontend) {
        list_add(list, MSR_FRONTEND, &pebs->frontend);
    }
    if (x86_perf_capabilities(cpu) & PERF_CAP_METRICS) {
        /* In this order, since the metrics are shares of the slots. */
        list_add(list, MSR_SLOTS, &pebs->slots);
        list_add(list, MSR_METRICS, &pebs->metrics);
    }
    if (cpu->pebs_has.arch_lbr) {
        list_add(list, MSR_ARCH_LBR_CTL, &pebs->lbr_ctl);
    }
    for (i = 0; i < cpu->pebs_has.gp_reloads; i++) {
        list_add(list, MSR_RELOAD_PMC0 + i, &pebs->gp_reload[i]);
    }
    for (i = 0; i < cpu->pebs_has.fixed_reloads; i++) {
        list_add(list, MSR_RELOAD_FIXED0 + i, &pebs->fixed_reload[i]);
    }
    for (left = cpu->pebs_has.cfg_c; left; left &= left - 1) {
        list_add(list, MSR_CFG_C(ctz64(left)), cfg_c_of(pebs, ctz64(left)));
    }
    if (!is_architectural(cpu)) {
        list_add(list, MSR_PEBS_ENABLE, &pebs->enable);
    }
    list_add(list, MSR_DEBUGCTL, &pebs->debugctl);
}

/*
 * To touch these takes the LBRs from the host, so it is done only for a guest
 * that uses them.  Its interrupt may have cleared DEBUGCTL_LBR for a moment.
 */
static void add_lbrs(X86CPU *cpu, MsrList *list)
{
    X86PebsState *pebs = &cpu->pebs;
    uint64_t format = x86_perf_capabilities(cpu) & PERF_CAP_LBR_FMT;
    bool arch = perf_cap_is_arch_lbr(format);
    uint32_t from = arch ? MSR_ARCH_LBR_FROM_0 : MSR_LBR_FROM;
    uint32_t to = arch ? MSR_ARCH_LBR_TO_0 : MSR_LBR_TO;
    uint32_t info = arch ? MSR_ARCH_LBR_INFO_0 : MSR_LBR_INFO;
    int i;

    if (!format || (arch && !cpu->pebs_has.arch_lbr) ||
        !((pebs->debugctl & (DEBUGCTL_LBR | DEBUGCTL_FREEZE_LBRS)) ||
          pebs->lbr_ctl || configured_with(cpu, CFG_C_LBR) ||
          (pebs->enable && (pebs->data_cfg & DATA_CFG_LBR)))) {
        return;
    }
    if (!arch) {
        list_add(list, MSR_LBR_SELECT, &pebs->lbr_select);
        list_add(list, MSR_LBR_TOS, &pebs->lbr_tos);
    }
    for (i = 0; i < PEBS_LBR_DEPTH; i++) {
        list_add(list, from + i, &pebs->lbr_from[i]);
        list_add(list, to + i, &pebs->lbr_to[i]);
        list_add(list, info + i, &pebs->lbr_info[i]);
    }
}

int kvm_pebs_get(X86CPU *cpu)
{
    MsrList controls = { 0 }, lbrs = { 0 };
    int ret;

    if (!x86_has_pebs(cpu)) {
        return 0;
    }
    cpu->pebs = (X86PebsState) { 0 };
    add_controls(cpu, &controls);
    if (cpu->pebs_has.owed_records) {
        list_add(&controls, MSR_KVM_PEBS_OWED, &cpu->pebs.owed_records);
    }
    ret = list_transfer_all(cpu, &controls, false);
    cpu->pebs.enable |= configured_with(cpu, CFG_C_ENABLE);
    add_lbrs(cpu, &lbrs);
    return ret < 0 ? ret : list_transfer_all(cpu, &lbrs, false);
}

/* The counters with one of these bits in their controls. */
static uint64_t counters_with(CPUX86State *env, uint64_t evtsel, uint64_t fixed)
{
    uint64_t counters = 0;
    int i;

    for (i = 0; i < MAX_GP_COUNTERS; i++) {
        if (env->msr_gp_evtsel[i] & evtsel) {
            counters |= BIT_ULL(i);
        }
    }
    for (i = 0; i <= SLOTS_COUNTER; i++) {
        if ((env->msr_fixed_ctr_ctrl >> (4 * i)) & fixed) {
            counters |= BIT_ULL(FIRST_FIXED_COUNTER + i);
        }
    }
    return counters;
}

/*
 * A counter that has passed zero owes a record, which would reload it.  A KVM
 * that cannot be told so would wait for its next overflow, 2^48 events later.
 * There the counter is put just before an overflow instead.
 */
static void add_owed_records(X86CPU *cpu, MsrList *list, uint64_t *enable)
{
    CPUX86State *env = &cpu->env;
    X86PebsState *pebs = &cpu->pebs;
    uint64_t candidates = counters_with(env, EVTSEL_ENABLE, FIXED_CTRL_ENABLE);
    uint64_t owed = 0;

    /* A record stays owed while the guest has PEBS off for a moment. */
    candidates &= pebs->owed_records & KVM_PEBS_OWED_VALID ?
                  pebs->owed_records : pebs->enable;
    for (; candidates; candidates &= candidates - 1) {
        int bit = ctz64(candidates), n = bit % FIRST_FIXED_COUNTER;
        bool fixed = bit >= FIRST_FIXED_COUNTER;
        uint64_t *counter = !fixed ? &env->msr_gp_counters[n] :
                            n == SLOTS_COUNTER ? &pebs->slots :
                            &env->msr_fixed_counters[n];

        if (*counter & BIT_ULL(COUNTER_WIDTH - 1)) {
            continue;
        }
        trace_kvm_pebs_owed_record(bit, *counter);
        owed |= BIT_ULL(bit);
        if (!cpu->pebs_has.owed_records) {
            *counter = BIT_ULL(COUNTER_WIDTH) - (n ? 1 : PDIST_SHORTEST_PERIOD);
            list_add(list,
                     n + (fixed ? MSR_CORE_PERF_FIXED_CTR0 : MSR_P6_PERFCTR0),
                     counter);
        }
    }
    pebs->owed_records = owed | KVM_PEBS_OWED_VALID;
    if (is_architectural(cpu)) {
        list_add(list, MSR_KVM_PEBS_OWED, &pebs->owed_records);
    } else if (cpu->pebs_has.owed_records) {
        /* Older modules take the bit only of a counter that has PEBS on. */
        *enable = pebs->enable | owed;
        list_add(list, MSR_PEBS_ENABLE, enable);
        list_add(list, MSR_KVM_PEBS_OWED, &pebs->owed_records);
        list_add(list, MSR_PEBS_ENABLE, &pebs->enable);
    }
}

/* A guest with adaptive PEBS has version 5 of the PMU, and others 2. */
static void freeze_at_interrupt(X86CPU *cpu, MsrList *list)
{
    CPUX86State *env = &cpu->env;
    X86PebsState *pebs = &cpu->pebs;

    if (is_adaptive(cpu)) {
        if (pebs->debugctl & DEBUGCTL_FREEZE_LBRS) {
            env->msr_global_status |= STATUS_LBRS_FROZEN;
        }
        if (pebs->debugctl & DEBUGCTL_FREEZE_COUNTERS) {
            env->msr_global_status |= STATUS_COUNTERS_FROZEN;
        }
        list_add(list, MSR_CORE_PERF_GLOBAL_STATUS, &env->msr_global_status);
    } else if (pebs->debugctl & DEBUGCTL_FREEZE_LBRS) {
        pebs->debugctl &= ~DEBUGCTL_LBR;
        pebs->lbr_ctl &= ~LBR_CTL_ENABLE;
    }
}

/*
 * KVM sets a status bit and then only requests the interrupt, which no ioctl
 * saves.  Delivery masks the APIC's entry until the guest has cleared the
 * status, so a bit with an open entry is an interrupt that is still owed.
 */
static void deliver_owed_interrupt(X86CPU *cpu, MsrList *list)
{
    CPUX86State *env = &cpu->env;
    APICCommonState *apic = APIC_COMMON(cpu->apic_state);
    uint64_t causes =
        STATUS_BUFFER_OVERFLOW | STATUS_THRESHOLD | STATUS_TRACE_FULL |
        (counters_with(env, EVTSEL_INTERRUPT, FIXED_CTRL_INTERRUPT) &
         ~cpu->pebs.enable);
    uint32_t lvt = apic ? apic->lvt[APIC_LVT_PERFORM] : APIC_LVT_MASKED;

    if (!(env->msr_global_status & causes) || (lvt & APIC_LVT_MASKED)) {
        return;
    }
    trace_kvm_pebs_owed_interrupt(env->msr_global_status);

    if ((lvt & APIC_LVT_DELIV_MOD) >> APIC_LVT_DELIV_MOD_SHIFT == APIC_DM_NMI) {
        env->nmi_pending = 1;
    } else {
        apic->irr[(lvt & APIC_VECTOR_MASK) / 32] |= BIT(lvt % 32);
    }
    apic->lvt[APIC_LVT_PERFORM] |= APIC_LVT_MASKED;
    APIC_COMMON_GET_CLASS(apic)->post_load(apic);
    freeze_at_interrupt(cpu, list);
}

int kvm_pebs_put(X86CPU *cpu)
{
    X86PebsState *pebs = &cpu->pebs;
    MsrList controls = { 0 }, lbrs = { 0 };
    uint64_t enable_with_owed;
    int ret;

    if (!x86_has_pebs(cpu)) {
        return 0;
    }
    add_controls(cpu, &controls);
    if (pebs->loaded) {
        trace_kvm_pebs_loaded(CPU(cpu)->cpu_index, pebs->enable, pebs->ds_area,
                              pebs->data_cfg, pebs->ld_lat, pebs->debugctl);
        add_owed_records(cpu, &controls, &enable_with_owed);
        deliver_owed_interrupt(cpu, &controls);
        add_lbrs(cpu, &lbrs);
        pebs->loaded = false;
    }
    ret = list_transfer_all(cpu, &controls, true);
    return ret < 0 ? ret : list_transfer_all(cpu, &lbrs, true);
}
