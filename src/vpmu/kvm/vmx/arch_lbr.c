// SPDX-License-Identifier: GPL-2.0-only
/*
 * The two controls of architectural LBR.  The entries are treated like the
 * model-specific ones, by the rule in lbr.c.
 *
 * The guest's LBR_CTL is only stored.  The CPU loads it at VM entry and clears
 * it at the exit for as long as the vCPU owns the LBRs.  The host records
 * nothing then, so there is no value of its own to put back.
 */
#include <linux/kvm_host.h>
#include <linux/perf_event.h>

#include "lbr.h"
#include "pebs.h"
#include "smm.h"
#include "vmx.h"

#define GUEST_IA32_LBR_CTL		0x2816
#define VM_ENTRY_LOAD_IA32_LBR_CTL	BIT(21)
#define VM_EXIT_CLEAR_IA32_LBR_CTL	BIT(26)

static bool __init cpu_allows_control(u32 msr, u32 control)
{
	u64 allowed;

	rdmsrq(msr, allowed);
	return upper_32_bits(allowed) & control;
}

/* Returns whether guests can have it. */
bool __init vmx_arch_lbr_setup(u64 host_perf_cap)
{
	union cpuid28_ebx ebx;
	struct x86_pmu_lbr lbr;

	/* Under a hypervisor, the LBRs can be lost without notice. */
	if (!cpu_feature_enabled(X86_FEATURE_ARCH_LBR) ||
	    boot_cpu_has(X86_FEATURE_HYPERVISOR) ||
	    (host_perf_cap & PERF_CAP_LBR_FMT) != PERF_CAP_LBR_FMT ||
	    !cpu_allows_control(MSR_IA32_VMX_ENTRY_CTLS, VM_ENTRY_LOAD_IA32_LBR_CTL) ||
	    !cpu_allows_control(MSR_IA32_VMX_EXIT_CTLS, VM_EXIT_CLEAR_IA32_LBR_CTL))
		return false;

	/* The vCPU's LBR event asks for a call stack, which takes all three. */
	ebx.full = cpuid_ebx(ARCH_LBR_LEAF);
	x86_perf_get_lbr(&lbr);
	if (!ebx.split.lbr_cpl || !ebx.split.lbr_filter || !ebx.split.lbr_call_stack ||
	    lbr.nr != VMX_MAX_NR_LBRS)
		return false;

#ifndef LACKS_vmx_lbr_caps
	vmx_lbr_caps = lbr;
#endif
	return true;
}

void vmx_arch_lbr_refresh(struct kvm_vcpu *vcpu)
{
	struct kvm_cpuid_entry2 *highest = kvm_find_cpuid_entry(vcpu, 0);

	if (!highest || highest->eax < ARCH_LBR_LEAF)
		to_vmx(vcpu)->lbr_desc.records.nr = 0;
	vcpu_to_pmu(vcpu)->pebs.has.arch_lbr = intel_pmu_lbr_is_enabled(vcpu);
}

bool vmx_arch_lbr_is_valid_msr(struct kvm_vcpu *vcpu, u32 msr)
{
	return vcpu_to_pmu(vcpu)->pebs.has.arch_lbr &&
	       (msr == MSR_ARCH_LBR_CTL || msr == MSR_ARCH_LBR_DEPTH);
}

u64 vmx_arch_lbr_get_msr(struct kvm_vcpu *vcpu, u32 msr)
{
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);
	struct lbr_desc *lbr = &to_vmx(vcpu)->lbr_desc;

	return msr == MSR_ARCH_LBR_CTL ? state->ctl : lbr->records.nr;
}

/* Linux asks for this at every task switch. */
static void clear_entries(struct kvm_vcpu *vcpu)
{
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);
	struct lbr_desc *lbr = &to_vmx(vcpu)->lbr_desc;

	local_irq_disable();
	if (vmx_lbr_claim(vcpu)) {
		wrmsrq(MSR_ARCH_LBR_DEPTH, lbr->records.nr);
	} else {
		memset(state->saved, 0, sizeof(state->saved));
		state->loaded = false;
	}
	local_irq_enable();
}

int vmx_arch_lbr_set_msr(struct kvm_vcpu *vcpu, u32 msr, u64 data)
{
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);
	struct lbr_desc *lbr = &to_vmx(vcpu)->lbr_desc;

	if (msr == MSR_ARCH_LBR_DEPTH) {
		if (data != lbr->records.nr)
			return 1;
		clear_entries(vcpu);
		return 0;
	}

	if (data & ~(ARCH_LBR_CTL_LBREN | ARCH_LBR_CTL_CPL | ARCH_LBR_CTL_STACK |
		     ARCH_LBR_CTL_FILTER))
		return 1;

	state->ctl = data;
	if (data & ARCH_LBR_CTL_LBREN)
		intel_pmu_create_guest_lbr_event(vcpu);
	return 0;
}

/* Before every entry, since a nested guest's VMCS inherits these controls. */
void vmx_arch_lbr_enter(struct kvm_vcpu *vcpu, bool owner)
{
	struct vcpu_vmx *vmx = to_vmx(vcpu);
	u32 entry = vm_entry_controls_get(vmx) & ~VM_ENTRY_LOAD_IA32_LBR_CTL;
	u32 exit = vm_exit_controls_get(vmx) & ~VM_EXIT_CLEAR_IA32_LBR_CTL;
	u64 ctl = vmx->pebs.lbr.ctl;

	/* The mediated PMU has the guest's status in the hardware. */
	bool frozen = !enable_mediated_pmu &&
		      (vcpu_to_pmu(vcpu)->global_status & GLOBAL_STATUS_LBRS_FROZEN);

	if (owner && (ctl & ARCH_LBR_CTL_LBREN) && !is_smm(vcpu) && !frozen) {
		vmcs_write64(GUEST_IA32_LBR_CTL, ctl);
		entry |= VM_ENTRY_LOAD_IA32_LBR_CTL;
		exit |= VM_EXIT_CLEAR_IA32_LBR_CTL;
	}
	vm_entry_controls_set(vmx, entry);
	vm_exit_controls_set(vmx, exit);
}
