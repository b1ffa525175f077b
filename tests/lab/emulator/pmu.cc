/* SPDX-License-Identifier: LGPL-2.1-or-later */
// The registers.
#include "pmu-model.h"

enum {
    MSR_PMC0 = 0xc1,
    MSR_EVTSEL0 = 0x186,
    MSR_MISC_ENABLE = 0x1a0,
    MSR_OFFCORE0 = 0x1a6,
    MSR_OFFCORE1 = 0x1a7,
    MSR_DEBUGCTL = 0x1d9,
    MSR_FIXED0 = 0x309,
    MSR_METRICS = 0x329,
    MSR_CAPABILITIES = 0x345,
    MSR_FIXED_CTRL = 0x38d,
    MSR_STATUS = 0x38e,
    MSR_CTRL = 0x38f,
    MSR_STATUS_RESET = 0x390,
    MSR_STATUS_SET = 0x391,
    MSR_IN_USE = 0x392,
    MSR_OFFMODULE0 = 0x3e0,
    MSR_PEBS_ENABLE = 0x3f1,
    MSR_DATA_CFG = 0x3f2,
    MSR_LATENCY = 0x3f6,
    MSR_FRONTEND = 0x3f7,
    MSR_FULL_PMC0 = 0x4c1,
    MSR_DS_AREA = 0x600,
    MSR_RELOAD_FIXED0 = 0x1309,
    MSR_RELOAD_PMC0 = 0x14c1,
    MSR_V6_PMC0 = 0x1900,
    MSR_V6_FIXED0 = 0x1980,
};

// Skylake's capabilities are a real i7-6700K's. The others are constructed.
static const pmu_generation generations[] = {
    { "skylake", 4, 4, 3, 0x33c5, SKYLAKE, 0x3fffff8fff, 0x7fff17, 0 },
    { "icelake", 5, 8, 4, 0xe4c5, SUNNY_COVE, 0x3fffffbfff, 0x7fff17, 0x1fff },
    { "sapphire", 5, 8, 4, 0xe4ff, GOLDEN_COVE, 0x3fffffffff, 0x7fff1f, 0x3f },
    { "granite", 5, 8, 4, 0x2e5ff, REDWOOD_COVE, 0x3fffffffff, 0x7fff1f, 0x3f },
    { "diamond", 6, 8, 4, 0xafff, PANTHER_COVE, 0x40ffffff0000ffff, 0x7fff1f, 0x3f },
    { "sierra", 5, 8, 3, 0x165ff, CRESTMONT, 0x800ff3ffffffffff, 0, 0x3f },
};

pmu_state pmu_states[PMU_CPUS];
pmu_insn_t pmu_insns[PMU_CPUS];
#if BX_SUPPORT_SMP
unsigned pmu_cpu;
#endif

static Bit64u signature;

static Bit64u setting(const char *name)
{
    const char *text = getenv(name);

    return text ? strtoull(text, nullptr, 0) : 0;
}

void pmu_update_running()
{
    Bit64u allowed = pmu.status & STATUS_COUNTERS_FROZEN ? 0 : pmu.ctrl;

    for (unsigned ring = 0; ring < 2; ring++)
        pmu_insn.running[ring] = (pmu.enabled[ring] & allowed) |
                                 (pmu.skid_left ? PMU_SKIDDING : 0) |
                                 (pmu.pt.ctl & PT_ENABLE ? PMU_TRACING : 0);
}

static void configure(unsigned n, unsigned event, bool slots, bool os, bool user, bool pmi,
                      bool adaptive)
{
    pmu.event[n] = event;
    pmu.step[n] = slots ? SLOTS_PER_CYCLE : 1;
    pmu.enabled[0] |= Bit64u(os) << n;
    pmu.enabled[1] |= Bit64u(user) << n;
    pmu.interrupting |= Bit64u(pmi) << n;
    pmu.adaptive |= Bit64u(adaptive) << n;
}

static void decode()
{
    pmu.enabled[0] = pmu.enabled[1] = pmu.interrupting = pmu.adaptive = 0;
    pmu.modified = pmu.by_latency = pmu.loads_aux = 0;
    for (unsigned n = 0; n < pmu.generation->general; n++) {
        Bit64u s = pmu.evtsel[n];
        bool by_latency = (s & 0xffff) == (pmu.generation->core == CRESTMONT ? 0x5d0 : 0x1cd);
        // The latency event needs PEBS, and before version 5 a second enable bit.
        Bit64u needed = !by_latency                   ? 0
                        : pmu.generation->version < 5 ? BIT(n) | BIT(32 + n)
                                                      : BIT(n);

        if (!(s & BIT(22)) || (pmu.pebs_enable & needed) != needed)
            continue;
        configure(n, events_of(n, s), (s & 0xff) == 0xa4, s & BIT(17), s & BIT(16), s & BIT(20),
                  s & BIT(34));
        pmu.by_latency |= Bit64u(by_latency) << n;
        pmu.modified |= Bit64u((s & 0xff040000) != 0) << n;
        pmu.loads_aux |= Bit64u((s & 0xffff) == 0x8203 && n < 4) << n;
    }
    for (unsigned n = 0; n < pmu.generation->fixed; n++) {
        Bit64u s = pmu.fixed_ctrl >> 4 * n;

        configure(FIXED0 + n, PMU_INSN, n == 3, s & 1, s & 2, s & 8, s & BIT(32));
    }
    pmu.per_instruction = 0;
    EACH_BIT(n, (pmu.enabled[0] | pmu.enabled[1]) & ~pmu.modified)
        pmu.per_instruction |= Bit64u(pmu.event[n] == PMU_INSN && pmu.step[n] == 1) << n;
    pmu_update_running();
    lbr_update_enable();
}

const pmu_generation &pmu_chosen_generation()
{
    const char *name = getenv("BOCHS_PMU");

    for (const pmu_generation &generation : generations)
        if (name && strcmp(name, generation.name) == 0)
            return generation;
    fputs("Set BOCHS_PMU to a generation of pmu-model.h.\n", stderr);
    exit(EXIT_FAILURE);
}

void pmu_reset(unsigned cpu)
{
#if BX_SUPPORT_SMP
    pmu_cpu = cpu;
#endif
    pmu = pmu_state();
    pmu.generation = &pmu_chosen_generation();
    pmu.skid = setting("BOCHS_PMU_SKID");
    pmu.leaves_address = setting("BOCHS_PMU_STALE");
    signature = setting("BOCHS_PMU_SIGNATURE");
    pmu.misc_enable = 0x40881; // a PMU and PEBS, and no BTS
    if (pmu.generation->architectural_pebs())
        pmu.misc_enable |= BIT(12); // no PEBS of the older kind, as on a real Panther Lake
    pmu.ctrl = pmu.generation->general_mask();
    decode();
}

// Leaf 0x23 as on a real Granite Rapids, and the leaves around it, which Bochs lacks.
static void extension_cpuid(Bit32u leaf, Bit32u subleaf, Bit32u registers[4])
{
    static const Bit32u values[][2] = { { 0xb, 0 }, { 0xff, 0xf }, { 0, 0 }, { 0xdff, 0 } };

    if (leaf == 0)
        registers[0] = 0x24;
    if (leaf == 7 && subleaf == 1)
        registers[0] |= BIT(8);
    if (leaf == 0xa)
        registers[0] = (registers[0] & ~0xff) | pmu.generation->version;
    if (leaf > 0x20 && leaf <= 0x24)
        memset(registers, 0, 4 * sizeof(*registers));
    if (leaf == 0x23 && subleaf < 4)
        memcpy(registers, values[subleaf], sizeof(values[0]));
    if (leaf == 0x23 && pmu.generation->architectural_pebs())
        arch_pebs_cpuid(subleaf, registers);
}

void pmu_cpuid(Bit32u leaf, Bit32u subleaf, Bit32u registers[4])
{
    if (pmu.generation->core >= REDWOOD_COVE)
        extension_cpuid(leaf, subleaf, registers);
    if (leaf == 1 && signature)
        registers[0] = signature;
    if (leaf == 7 && subleaf == 0) {
        registers[1] |= pmu_has_pt() ? BIT(25) : 0;
        registers[3] |= pmu.generation->architectural_lbr() ? BIT(19) : 0;
    }
    if (leaf == 0xa && pmu.generation->core == CRESTMONT) { // the rest is Sapphire Rapids'
        registers[2] = BIT(pmu.generation->fixed) - 1;
        registers[3] = (registers[3] & ~0x1f) | pmu.generation->fixed;
    }
    if (leaf == 0x14 && pmu_has_pt())
        pt_cpuid(subleaf, registers);
    if (leaf == 0x1c && pmu.generation->architectural_lbr()) {
        registers[0] = BIT(LBR_DEPTH / 8 - 1);
        registers[1] = 7; // filters by ring and by kind, and a call stack
        registers[2] = 4; // the kind is recorded
    }
}

// From version 6, each counter has four numbers in a row. The first two are older registers.
static Bit32u resolve_alias(Bit32u index)
{
    Bit32u general = index - MSR_V6_PMC0, fixed = index - MSR_V6_FIXED0;

    if (pmu.generation->version < 6)
        return index;
    if (general / 4 < pmu.generation->general && general % 4 < 2)
        return (general % 4 ? MSR_EVTSEL0 : MSR_FULL_PMC0) + general / 4;
    return fixed / 4 < pmu.generation->fixed && fixed % 4 == 0 ? MSR_FIXED0 + fixed / 4 : index;
}

static int counter_of(Bit32u index)
{
    if (index - MSR_PMC0 < pmu.generation->general)
        return int(index - MSR_PMC0);
    if (index - MSR_FULL_PMC0 < pmu.generation->general)
        return int(index - MSR_FULL_PMC0);
    return index - MSR_FIXED0 < pmu.generation->fixed ? int(FIXED0 + index - MSR_FIXED0) : -1;
}

struct plain_register {
    Bit64u *value, writable;
};

static plain_register register_of(Bit32u index)
{
    const pmu_generation &has = *pmu.generation;
    const Bit64u all = ~BX_CONST64(0);

    if (index - MSR_EVTSEL0 < has.general)
        return { &pmu.evtsel[index - MSR_EVTSEL0],
                 0xffffffff | (has.adaptive() ? BIT(34) : 0) |
                     (has.version >= 6 ? BIT(36) | 0xff * BIT(40) : 0) };
    if (has.core == PANTHER_COVE && index - MSR_OFFMODULE0 < 4)
        return { &pmu.offcore[index - MSR_OFFMODULE0], has.offcore_bits };
    // These are gone, so they fault.
    if (has.architectural_pebs() && (index == MSR_PEBS_ENABLE || index == MSR_DATA_CFG ||
                                     index == MSR_OFFCORE0 || index == MSR_OFFCORE1))
        return { nullptr, 0 };
    if (has.pebs_to_pt() && index - MSR_RELOAD_PMC0 < has.general)
        return { &pmu.reload[index - MSR_RELOAD_PMC0], COUNT_MASK };
    if (has.pebs_to_pt() && index - MSR_RELOAD_FIXED0 < has.fixed)
        return { &pmu.reload[FIXED0 + index - MSR_RELOAD_FIXED0], COUNT_MASK };
    switch (index) {
    case MSR_FIXED_CTRL:
        return { &pmu.fixed_ctrl, has.adaptive()
                                      ? 0x11110000bbbb & (BIT(4 * has.fixed) - 1) * (1 + BIT(32))
                                  : has.architectural_pebs() ? 0xbbbb
                                                             : 0xfff };
    case MSR_CTRL:
        return { &pmu.ctrl, has.control_mask() };
    case MSR_PEBS_ENABLE:
        return { &pmu.pebs_enable, has.pebs_to_pt()
                                       ? has.counter_mask() | PEBS_INTERRUPT_EACH | PEBS_TO_PT
                                   : has.adaptive() ? has.counter_mask()
                                                    : has.general_mask() * (1 + BIT(32)) };
    case MSR_DATA_CFG:
        return { &pmu.data_cfg, has.adaptive() ? 0xff00000f : 0 };
    case MSR_LATENCY:
        return { &pmu.latency_threshold, 0xffff };
    case MSR_DS_AREA:
        return { &pmu.ds_area, all };
    case MSR_DEBUGCTL:
        return { &pmu.debugctl, 0xffc7 };
    case MSR_MISC_ENABLE:
        return { &pmu.misc_enable, all };
    case MSR_OFFCORE0:
    case MSR_OFFCORE1:
        return { &pmu.offcore[index - MSR_OFFCORE0], has.offcore_bits };
    case MSR_FRONTEND:
        return { &pmu.frontend, has.frontend_bits };
    default:
        return { nullptr, 0 };
    }
}

static Bit64u in_use()
{
    Bit64u used = pmu.pebs_enable || (pmu.fixed_ctrl & 0x8888) ? BIT(63) : 0;

    for (unsigned n = 0; n < pmu.generation->general; n++)
        used |= (pmu.evtsel[n] & 0xff ? BIT(n) : 0) | (pmu.evtsel[n] & BIT(20) ? BIT(63) : 0);
    for (unsigned n = 0; n < pmu.generation->fixed; n++)
        used |= pmu.fixed_ctrl >> 4 * n & 3 ? BIT(FIXED0 + n) : 0;
    return used;
}

int pmu_rdmsr(Bit32u index, Bit64u *value)
{
    index = resolve_alias(index);

    const plain_register plain = register_of(index);
    int n = counter_of(index);

    if (plain.value)
        *value = *plain.value;
    else if (n >= 0)
        *value = pmu.count[n];
    else if (index == MSR_METRICS && pmu.generation->metrics())
        *value = topdown_read();
    else if (index == MSR_CAPABILITIES)
        *value = pmu.generation->capabilities;
    else if (index == MSR_STATUS)
        *value = pmu.status;
    else if (index == MSR_STATUS_RESET || index == MSR_STATUS_SET)
        *value = 0;
    else if (index == MSR_IN_USE)
        *value = in_use();
    else if (arch_pebs_rdmsr(index, value) < 0 && pt_rdmsr(index, value) < 0)
        return lbr_rdmsr(index, value);
    return 1;
}

int pmu_wrmsr(Bit32u index, Bit64u value)
{
    index = resolve_alias(index);

    const plain_register plain = register_of(index);
    int n = counter_of(index);

    if (plain.value) {
        if ((value & ~plain.writable) || (index == MSR_DS_AREA && !CPU->IsCanonical(value)))
            return 0;
        *plain.value = value;
        pmu.armed &= pmu.pebs_enable;
        decode();
        // kvm-unit-tests' "pmu" finds one of the two writes counted that start and stop a counter.
        if (index == MSR_CTRL)
            pmu_insn.counters = pmu_insn.running[0];
    } else if (n >= 0) {
        if (index - MSR_PMC0 < pmu.generation->general) // the legacy alias sign-extends
            value = Bit64s(Bit32s(value)) & COUNT_MASK;
        if (value & ~COUNT_MASK)
            return 0;
        pmu_load_counter(n, value);
    } else if (index == MSR_METRICS && pmu.generation->metrics()) {
        topdown_write(value);
    } else if (index == MSR_STATUS_RESET || index == MSR_STATUS_SET) {
        // Beside the counters: bits 54, 55 and 58 to 62. Bit 63 can only be cleared.
        Bit64u defined = pmu.generation->control_mask() | STATUS_TOPA | 31 * BIT(58) |
                         (pmu.generation->architectural_pebs() ? STATUS_THRESHOLD : 0);

        if (value & ~defined & ~(index == MSR_STATUS_RESET ? BIT(63) : 0))
            return 0;
        pmu.status = index == MSR_STATUS_SET ? pmu.status | value : pmu.status & ~value;
        pmu_update_running();
    } else if (index == MSR_CAPABILITIES || index == MSR_STATUS) {
        return 0;
    } else if (int done = arch_pebs_wrmsr(index, value); done >= 0) {
        pmu.armed &= pmu.pebs_enable;
        decode();
        return done;
    } else {
        int result = pt_wrmsr(index, value);

        return result < 0 ? lbr_wrmsr(index, value) : result;
    }
    return 1;
}

bool pmu_rdpmc(Bit32u index, Bit64u *value)
{
    if (index < pmu.generation->general)
        *value = pmu.count[index];
    else if (index - BIT(30) < pmu.generation->fixed)
        *value = pmu.count[FIXED0 + index - BIT(30)];
    else if (index == BIT(29) && pmu.generation->metrics())
        *value = topdown_read();
    else
        return false;
    return true;
}

// Bochs itself runs the MSR load and store lists, through rdmsr() and wrmsr().
void pmu_vmentry()
{
    pmu_insn.counters = 0; // an instruction that crosses the boundary counts on neither side
    if (CPU->vmcs.vmentry_ctrls.LOAD_DBG_CTRLS())
        pmu.debugctl = CPU->VMread64(VMCS_64BIT_GUEST_IA32_DEBUGCTL);
    if (CPU->vmcs.vmentry_ctrls.LOAD_PERF_GLOBAL_CTRL_MSR())
        pmu.ctrl =
            CPU->VMread64(VMCS_64BIT_GUEST_IA32_PERF_GLOBAL_CTRL) & pmu.generation->control_mask();
    lbr_vmentry();
    pt_vmentry();
    decode();
}

void pmu_vmexit(Bit32u reason)
{
    pmu_insn.counters = 0;
    if (pmu.recording &&
        reason == VMX_VMEXIT_EPT_VIOLATION) { // "asynchronous to instruction execution"
        CPU->VMwrite64(VMCS_VMEXIT_QUALIFICATION,
                       CPU->VMread64(VMCS_VMEXIT_QUALIFICATION) | BIT(16));
        fputs("pmu: an EPT violation interrupted a record\n", stderr);
    }
    pmu.recording = false;

    if (CPU->vmcs.vmexit_ctrls1.SAVE_PERF_GLOBAL_CTRL())
        CPU->VMwrite64(VMCS_64BIT_GUEST_IA32_PERF_GLOBAL_CTRL, pmu.ctrl);
    if (CPU->vmcs.vmexit_ctrls1.LOAD_PERF_GLOBAL_CTRL_MSR())
        pmu.ctrl =
            CPU->VMread64(VMCS_64BIT_HOST_IA32_PERF_GLOBAL_CTRL) & pmu.generation->control_mask();
    lbr_vmexit();
    pt_vmexit();
    pmu.debugctl = 0; // the VMCS has the guest's value still, since KVM intercepts writes to it
    decode();
}
