/* SPDX-License-Identifier: LGPL-2.1-or-later */
// The registers, the counting and the interrupt.
#include "pmu-model.h"

#include "apic.h"
#include "pc_system.h"

enum {
    MSR_PMC0 = 0xc1,
    MSR_EVTSEL0 = 0x186,
    MSR_MISC_ENABLE = 0x1a0,
    MSR_OFFCORE0 = 0x1a6,
    MSR_OFFCORE1 = 0x1a7,
    MSR_DEBUGCTL = 0x1d9,
    MSR_FIXED0 = 0x309,
    MSR_CAPABILITIES = 0x345,
    MSR_FIXED_CTRL = 0x38d,
    MSR_STATUS = 0x38e,
    MSR_CTRL = 0x38f,
    MSR_STATUS_RESET = 0x390,
    MSR_STATUS_SET = 0x391,
    MSR_PEBS_ENABLE = 0x3f1,
    MSR_DATA_CFG = 0x3f2,
    MSR_LATENCY = 0x3f6,
    MSR_FRONTEND = 0x3f7,
    MSR_FULL_PMC0 = 0x4c1,
    MSR_DS_AREA = 0x600,
};
enum {
    DEBUGCTL_FREEZE_LBR = 1 << 11,
    SLOTS_PER_CYCLE = 4
};

// Skylake's capabilities are a real i7-6700K's. The others are constructed.
static const pmu_generation generations[] = {
    { "skylake", 4, 4, 3, 0x33c5, false },
    { "icelake", 5, 8, 4, 0x64c5, false },
    { "sapphire", 5, 8, 4, 0x64ff, true },
};

pmu_state pmu;
pmu_insn_t pmu_insn;
Bit64u pmu_running[2];

static Bit64u signature, skid, misc_enable, storage_only[3];
static int skid_timer = -1;
static bool skidding;

static Bit64u setting(const char *name)
{
    const char *text = getenv(name);

    return text ? strtoull(text, nullptr, 0) : 0;
}

// On a counter that cannot count an event, the event never occurs.
static bool can_count(unsigned n, unsigned code, unsigned umask)
{
    if (code >= 0xd0 && code <= 0xdf)
        return n < 4;
    if (code == 0xcd && pmu.generation->golden_cove)
        return umask == 2 ? n == 0 : n > 0;
    return true;
}

// One instruction takes one cycle. Events that are not listed never occur.
static unsigned event_of(unsigned n, Bit64u evtsel)
{
    unsigned code = evtsel & 0xff, umask = evtsel >> 8 & 0xff;

    switch (can_count(n, code, umask) ? code : 0) {
    case 0x3c: // cycles
    case 0xc0: // instructions
    case 0xc2: // uops
        return PMU_INSN;
    case 0xa4: // slots
        return umask == 1 ? PMU_INSN : 0;
    case 0xc4:
        return umask == 0 ? PMU_BRANCH : 0;
    case 0xcd:
        return umask == 1 ? PMU_LOAD : umask == 2 ? PMU_STORE : 0;
    case 0xd0:
        return umask & 0x80 ? (umask & 1 ? PMU_LOAD : 0) | (umask & 2 ? PMU_STORE : 0) : 0;
    default:
        return 0;
    }
}

static void configure(unsigned n, unsigned event, bool slots, bool os, bool user, bool pmi,
                      bool adaptive)
{
    pmu.event[n] = event;
    pmu.step[n] = slots ? SLOTS_PER_CYCLE : 1;
    pmu_running[0] |= Bit64u(os) << n & pmu.ctrl;
    pmu_running[1] |= Bit64u(user) << n & pmu.ctrl;
    pmu.interrupting |= Bit64u(pmi) << n;
    pmu.adaptive |= Bit64u(adaptive) << n;
}

static void decode()
{
    pmu_running[0] = pmu_running[1] = pmu.interrupting = pmu.adaptive = pmu.by_latency = 0;
    for (unsigned n = 0; n < pmu.generation->general; n++) {
        Bit64u s = pmu.evtsel[n];
        bool by_latency = (s & 0xffff) == 0x1cd;
        // The latency event needs PEBS, and before version 5 a second enable bit.
        Bit64u needed = !by_latency                   ? 0
                        : pmu.generation->version < 5 ? BIT(n) | BIT(32 + n)
                                                      : BIT(n);

        if (!(s & BIT(22)) || (pmu.pebs_enable & needed) != needed)
            continue;
        configure(n, event_of(n, s), (s & 0xff) == 0xa4, s & BIT(17), s & BIT(16), s & BIT(20),
                  s & BIT(34));
        pmu.by_latency |= Bit64u(by_latency) << n;
    }
    for (unsigned n = 0; n < pmu.generation->fixed; n++) {
        Bit64u s = pmu.fixed_ctrl >> 4 * n;

        configure(FIXED0 + n, PMU_INSN, n == 3, s & 1, s & 2, s & 8, s & BIT(32));
    }
    lbr_update_enable();
}

static void deliver_interrupt(void *)
{
    const Bit32u masked = 1 << 16, lvt = CPU->lapic->read_aligned(BX_LAPIC_LVT_PERFMON);

    skidding = false;
    if (lvt & masked)
        return;
    CPU->lapic->set_lvt_entry(BX_LAPIC_LVT_PERFMON, lvt | masked);
    CPU->lapic->deliver(lvt & 0xff, lvt >> 8 & 7, 0);
}

void pmu_raise_interrupt()
{
    if (pmu.debugctl & DEBUGCTL_FREEZE_LBR)
        pmu.status |= STATUS_LBR_FROZEN;
    if (!skid) {
        deliver_interrupt(nullptr);
    } else if (!skidding) {
        skidding = true;
        bx_pc_system.activate_timer_ticks(skid_timer, skid, false);
    }
}

void pmu_reset()
{
    const char *name = getenv("BOCHS_PMU");

    pmu = pmu_state();
    for (const pmu_generation &generation : generations)
        if (name && strcmp(name, generation.name) == 0)
            pmu.generation = &generation;
    if (!pmu.generation) {
        fputs("Set BOCHS_PMU to skylake, icelake or sapphire.\n", stderr);
        exit(EXIT_FAILURE);
    }
    if (skid_timer < 0)
        skid_timer =
            bx_pc_system.register_timer_ticks(CPU, deliver_interrupt, 1, false, false, "PMI");

    skid = setting("BOCHS_PMU_SKID");
    signature = setting("BOCHS_PMU_SIGNATURE");
    misc_enable = 0x40881; // a PMU and PEBS, and no BTS
    pmu.ctrl = pmu.generation->general_mask();
    lbr_reset();
    decode();
}

void pmu_cpuid(Bit32u leaf, Bit32u subleaf, Bit32u registers[4])
{
    if (leaf == 1 && signature)
        registers[0] = signature;
    if (leaf == 7 && subleaf == 0 && pmu.generation->golden_cove)
        registers[3] |= BIT(19);
    if (leaf == 0x1c && pmu.generation->golden_cove) {
        registers[0] = BIT(LBR_DEPTH / 8 - 1);
        registers[1] = 7; // filters by ring and by kind, and a call stack
        registers[2] = 4; // the kind is recorded
    }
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
        return { &pmu.evtsel[index - MSR_EVTSEL0], 0xffffffff | (has.adaptive() ? BIT(34) : 0) };
    switch (index) {
    case MSR_FIXED_CTRL:
        return { &pmu.fixed_ctrl, has.adaptive() ? BX_CONST64(0x11110000bbbb) : 0xfff };
    case MSR_CTRL:
        return { &pmu.ctrl, has.counter_mask() };
    case MSR_PEBS_ENABLE:
        return { &pmu.pebs_enable,
                 has.adaptive() ? has.counter_mask() : has.general_mask() * (1 + BIT(32)) };
    case MSR_DATA_CFG:
        return { &pmu.data_cfg, has.adaptive() ? 0xff00000f : 0 };
    case MSR_LATENCY:
        return { &pmu.latency_threshold, 0xffff };
    case MSR_DS_AREA:
        return { &pmu.ds_area, all };
    case MSR_DEBUGCTL:
        return { &pmu.debugctl, 0xffc7 };
    case MSR_MISC_ENABLE:
        return { &misc_enable, all };
    case MSR_OFFCORE0:
    case MSR_OFFCORE1:
        return { &storage_only[index - MSR_OFFCORE0], all };
    case MSR_FRONTEND:
        return { &storage_only[2], all };
    default:
        return { nullptr, 0 };
    }
}

int pmu_rdmsr(Bit32u index, Bit64u *value)
{
    const plain_register plain = register_of(index);
    int n = counter_of(index);

    if (plain.value)
        *value = *plain.value;
    else if (n >= 0)
        *value = pmu.count[n];
    else if (index == MSR_CAPABILITIES)
        *value = pmu.generation->capabilities;
    else if (index == MSR_STATUS)
        *value = pmu.status;
    else if (index == MSR_STATUS_RESET || index == MSR_STATUS_SET)
        *value = 0;
    else
        return lbr_rdmsr(index, value);
    return 1;
}

int pmu_wrmsr(Bit32u index, Bit64u value)
{
    const plain_register plain = register_of(index);
    int n = counter_of(index);

    if (plain.value) {
        if ((value & ~plain.writable) || (index == MSR_DS_AREA && !CPU->IsCanonical(value)))
            return 0;
        *plain.value = value;
        pmu.armed &= pmu.pebs_enable;
        decode();
    } else if (n >= 0) {
        if (index - MSR_PMC0 < pmu.generation->general) // the legacy alias sign-extends
            value = Bit64s(Bit32s(value)) & COUNT_MASK;
        if (value & ~COUNT_MASK)
            return 0;
        pmu.count[n] = value;
        pmu.armed &= ~BIT(n);
    } else if (index == MSR_STATUS_RESET) {
        pmu.status &= ~value;
    } else if (index == MSR_STATUS_SET) {
        pmu.status |= value & (pmu.generation->counter_mask() | STATUS_BUFFER | STATUS_LBR_FROZEN);
    } else {
        return index == MSR_CAPABILITIES || index == MSR_STATUS ? 0 : lbr_wrmsr(index, value);
    }
    return 1;
}

bool pmu_rdpmc(Bit32u index, Bit64u *value)
{
    if (index < pmu.generation->general)
        *value = pmu.count[index];
    else if (index - BIT(30) < pmu.generation->fixed)
        *value = pmu.count[FIXED0 + index - BIT(30)];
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
            CPU->VMread64(VMCS_64BIT_GUEST_IA32_PERF_GLOBAL_CTRL) & pmu.generation->counter_mask();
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
            CPU->VMread64(VMCS_64BIT_HOST_IA32_PERF_GLOBAL_CTRL) & pmu.generation->counter_mask();
    pmu.debugctl = 0; // the VMCS has the guest's value still, since KVM intercepts writes to it
    decode();
}

void pmu_retire()
{
    Bit64u counted = 0, overflowed = 0, eligible = pmu_insn.counters & pmu.ctrl;

    pmu.recording = false;
    pmu.latency = pmu_insn.events & PMU_LOAD ? pebs_load_latency(pmu_insn.data_address) : 0;
    if (pmu.latency <= pmu.latency_threshold)
        eligible &= ~pmu.by_latency;

    EACH_BIT(n, eligible) {
        if (!(pmu.event[n] & pmu_insn.events))
            continue;
        counted |= BIT(n);
        pmu.count[n] += pmu.step[n];
        if (pmu.count[n] > COUNT_MASK) {
            pmu.count[n] &= COUNT_MASK;
            overflowed |= BIT(n);
        }
    }

    // Before format 4 the upper enable bits belong to load latency, not to the fixed counters.
    Bit64u precise = pmu.pebs_enable &
                     (pmu.generation->adaptive() ? ~BX_CONST64(0) : pmu.generation->general_mask());
    pmu.status |= overflowed;
    pmu.armed |= overflowed & precise;
    if (overflowed & ~precise & pmu.interrupting)
        pmu_raise_interrupt();
    if (counted & pmu.armed)
        pebs_record(counted & pmu.armed);
}
