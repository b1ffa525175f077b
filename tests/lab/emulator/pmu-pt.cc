/* SPDX-License-Identifier: LGPL-2.1-or-later */
// The registers of Intel PT, and its VMX controls.
#include "pmu-model.h"

enum {
    MSR_OUTPUT_BASE = 0x560,
    MSR_OUTPUT_POSITION = 0x561,
    MSR_CTL = 0x570,
    MSR_STATUS = 0x571,
    MSR_CR3_MATCH = 0x572,
    MSR_RANGE0 = 0x580
};
const Bit64u CTL_BITS = 0xff0f7bef8f, STATUS_BITS = 0x1ffff00000037, STATUS_TRIGGERED = 4;
const Bit64u MTC_PERIODS = 0x249, PSB_PERIODS = 0x3f;

// Bochs asks this before it resets the model.
bool pmu_has_pt()
{
    return pmu_chosen_generation().cycle_thresholds;
}

void pt_cpuid(Bit32u subleaf, Bit32u registers[4])
{
    const Bit32u linear_ips = pmu.generation->core == CRESTMONT ? BIT(31) : 0;
    const Bit32u leaves[3][4] = {
        { 1, 0xf, 7 | linear_ips },
        { MTC_PERIODS << 16 | PT_RANGES,
          Bit32u(PSB_PERIODS << 16 | pmu.generation->cycle_thresholds) },
    };

    memcpy(registers, leaves[BX_MIN(subleaf, 2)], sizeof(leaves[0]));
}

bool pmu_pt_control_is_valid(Bit64u ctl)
{
    return !(ctl & ~CTL_BITS) && (MTC_PERIODS & BIT(ctl >> 14 & 15)) &&
           (pmu.generation->cycle_thresholds & BIT(ctl >> 19 & 15)) &&
           (PSB_PERIODS & BIT(ctl >> 24 & 15)) && (ctl >> 32 & 15) <= 2 && (ctl >> 36 & 15) <= 2;
}

// The manual's checks of the VM-execution controls.
bool pmu_pt_allows_vmentry()
{
    const VMCS_CACHE &vm = CPU->vmcs;
    bool loads = vm.vmentry_ctrls.LOAD_GUEST_RTIT_CTRL();

    if (loads && (pmu.pt.ctl & PT_ENABLE))
        return false;
    return !vm.vmexec_ctrls2.PROCESSOR_TRACE_USE_GPA() ||
           (vm.vmexec_ctrls2.EPT_ENABLE() && loads && vm.vmexit_ctrls1.CLEAR_IA32_RTIT_CTRL());
}

static void set_control(Bit64u ctl)
{
    if (!(ctl & PT_ENABLE)) {
        pt_end_flow();
        pmu.pt.prepared = 0;
    }
    pmu.pt.ctl = ctl;
    pmu_update_running();
}

// Without the controls, the host's trace goes on in the guest, and the reverse.
void pt_vmentry()
{
    if (CPU->vmcs.vmentry_ctrls.LOAD_GUEST_RTIT_CTRL())
        set_control(CPU->VMread64(VMCS_64BIT_GUEST_IA32_RTIT_CTL));
}

void pt_vmexit()
{
    if (pmu.generation->cycle_thresholds)
        CPU->VMwrite64(VMCS_64BIT_GUEST_IA32_RTIT_CTL, pmu.pt.ctl);
    if (CPU->vmcs.vmexit_ctrls1.CLEAR_IA32_RTIT_CTRL())
        set_control(0);
}

int pt_rdmsr(Bit32u index, Bit64u *value)
{
    const pt_state &pt = pmu.pt;

    if (!pmu.generation->cycle_thresholds)
        return -1;
    if (index == MSR_CTL)
        *value = pt.ctl;
    else if (index == MSR_STATUS)
        *value = pt.status | (pt_is_triggered() ? STATUS_TRIGGERED : 0) | pt.bytes_since_psb << 32;
    else if (index == MSR_OUTPUT_BASE)
        *value = pt.position.base;
    else if (index == MSR_OUTPUT_POSITION)
        *value = pt.position.offset << 32 | pt.position.index << 7 | 0x7f;
    else if (index == MSR_CR3_MATCH)
        *value = pt.cr3_match;
    else if (index - MSR_RANGE0 < 2 * PT_RANGES)
        *value = pt.ranges[index - MSR_RANGE0];
    else
        return -1;
    return 1;
}

// While the trace is on, the only write that is allowed turns it off or changes nothing.
int pt_wrmsr(Bit32u index, Bit64u value)
{
    pt_state &pt = pmu.pt;
    Bit64u old;

    if (pt_rdmsr(index, &old) < 0)
        return -1;
    if ((pt.ctl & PT_ENABLE) && (index != MSR_CTL || ((value & PT_ENABLE) && value != old)))
        return 0;

    if (index == MSR_CTL && pmu_pt_control_is_valid(value)) {
        set_control(value);
    } else if (index == MSR_STATUS && !(value & ~STATUS_BITS)) {
        pt.status = value & (PT_ERROR | PT_STOPPED);
        pt.bytes_since_psb = value >> 32;
    } else if (index == MSR_OUTPUT_BASE && !(value & 0x7f) && IsValidPhyAddr(value)) {
        pt.position.base = value;
    } else if (index == MSR_OUTPUT_POSITION) {
        pt.position = { pt.position.base, Bit32u(value) >> 7, value >> 32 };
    } else if (index == MSR_CR3_MATCH && !(value & 0x1f)) {
        pt.cr3_match = value;
    } else if (index >= MSR_RANGE0 && CPU->IsCanonical(value)) {
        pt.ranges[index - MSR_RANGE0] = value;
    } else {
        return 0;
    }
    return 1;
}
