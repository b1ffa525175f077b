// SPDX-License-Identifier: GPL-2.0-only
/*
 * The VM exits of a sample and of a task switch on the mediated PMU, handled
 * while the guest still has the hardware.  Only the usual case of each is
 * taken.  Anything else is left, untouched, to the ordinary path.
 */
#include <linux/kvm_host.h>

#include <asm/apic.h>

#include "lapic.h"
#include "pebs.h"
#include "trace.h"
#include "vmx.h"
#include "x86_ops.h"

static bool write_lvtpc(struct kvm_vcpu *vcpu, u64 data)
{
	struct kvm_lapic *apic = vcpu->arch.apic;

	if (data != APIC_DM_NMI || !apic_x2apic_mode(apic) || !apic->sw_enabled)
		return false;

	apic_set_reg(apic->regs, APIC_LVTPC, data);
	perf_load_guest_lvtpc(data);
	return true;
}

static bool reset_status(struct kvm_vcpu *vcpu, u64 data)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 precise = 0;

	/* Such a counter may owe a record. */
	if (pmu_has_arch_pebs(pmu))
		precise = pmu->pebs_enable;
	else if (data & ~pmu->global_ctrl_rsvd)
		rdmsrq(MSR_IA32_PEBS_ENABLE, precise);
	if (data & (pmu->global_status_rsvd | precise))
		return false;

	wrmsrq(MSR_CORE_PERF_GLOBAL_OVF_CTRL, data);
	vcpu_to_mediated(vcpu)->settled &= ~data;
	return true;
}

static bool write_eventsel(struct kvm_pmu *pmu, struct kvm_pmc *pmc, u64 data)
{
	struct kvm_pmu_features *has = &pmu->pebs.has;

	if ((data & (pmu->reserved_bits | ARCH_PERFMON_EVENTSEL_ANY)) || pmc_has_extra_reg(pmc))
		return false;
	if ((u16)data != (u16)pmc->eventsel &&
	    extra_reg_of_event(has->core, has->extra_regs, data) != NR_EXTRA_REGS)
		return false;

	pmc->eventsel = data;
	pmc->eventsel_hw = data;
	wrmsrq(MSR_P6_EVNTSEL0 + pmc->idx, data);
	kvm_pebs_note_enable(pmc);
	return true;
}

static bool write_fixed_ctrl(struct kvm_pmu *pmu, u64 data)
{
	u64 changed = pmu->fixed_ctr_ctrl ^ data;
	int i;

	if ((data & (pmu->fixed_ctr_ctrl_rsvd | FIXED_CTRL_ANYTHREAD)) ||
	    fixed_ctrl_field(changed, KVM_SLOTS_COUNTER))
		return false;

	pmu->fixed_ctr_ctrl = data;
	pmu->fixed_ctr_ctrl_hw = data;
	wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, data);
	for (i = 0; i < KVM_SLOTS_COUNTER; i++)
		if (fixed_ctrl_field(changed, i))
			kvm_pebs_note_enable(&pmu->fixed_counters[i]);
	return true;
}

static bool write_msr(struct kvm_vcpu *vcpu, u32 msr, u64 data)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 withheld = vcpu_to_mediated(vcpu)->withheld;
	struct kvm_pmc *pmc;

	if (msr == MSR_X2APIC_LVTPC)
		return write_lvtpc(vcpu, data);
	if (rcu_access_pointer(vcpu->kvm->arch.msr_filter) &&
	    !kvm_msr_allowed(vcpu, msr, KVM_MSR_FILTER_WRITE))
		return false;
	if (msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL)
		return reset_status(vcpu, data);
	if (msr == MSR_CORE_PERF_FIXED_CTR_CTRL)
		return !(withheld >> KVM_FIXED_PMC_BASE_IDX) && write_fixed_ctrl(pmu, data);

	if (pmu_has_arch_pebs(pmu))
		msr = vmx_arch_pebs_resolve_alias(pmu, msr);
	pmc = get_gp_pmc(pmu, msr, MSR_P6_EVNTSEL0);
	return pmc && !(withheld & BIT_ULL(pmc->idx)) && write_eventsel(pmu, pmc, data);
}

static bool pmc_counts_in_ring_0(struct kvm_pmc *pmc)
{
	return pmc_is_gp(pmc) ? pmc->eventsel & ARCH_PERFMON_EVENTSEL_OS :
				pmc_fixed_ctrl(pmc) & INTEL_FIXED_0_KERNEL;
}

/*
 * The hardware has not counted the WRMSR.  Finds the @counters that should
 * have.  Fails if one of them is about to overflow, or may be armed.
 */
static bool can_count_instruction(struct kvm_pmu *pmu, u64 *counters)
{
	u64 left = *counters, status;
	struct kvm_pmc *pmc;

	rdmsrq(MSR_CORE_PERF_GLOBAL_STATUS, status);
	if (status & (*counters | GLOBAL_STATUS_COUNTERS_FROZEN))
		return false;

	while ((pmc = kvm_next_pmc(pmu, &left))) {
		if (!pmc_counts_in_ring_0(pmc))
			*counters &= ~BIT_ULL(pmc->idx);
		else if (pmc_read_hardware(pmc) == pmc_hardware_mask())
			return false;
	}
	return true;
}

fastpath_t vmx_mediated_fastpath_wrmsr(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 counting = pmu->pmc_counting_instructions[0] & pmu->global_ctrl;
	u64 data = kvm_read_edx_eax(vcpu);
	u32 msr = kvm_ecx_read(vcpu);
	struct kvm_pmc *pmc;

	if ((vmx_get_rflags(vcpu) & X86_EFLAGS_TF) ||
	    (counting && !can_count_instruction(pmu, &counting)) ||
	    !write_msr(vcpu, msr, data))
		return handle_fastpath_wrmsr(vcpu);

	while ((pmc = kvm_next_pmc(pmu, &counting)))
		wrmsrq(pmc_full_width_msr(pmc), pmc_read_hardware(pmc) + 1);

	trace_kvm_msr_write(msr, data);
	return vmx_skip_emulated_instruction(vcpu) ? EXIT_FASTPATH_REENTER_GUEST :
						     EXIT_FASTPATH_EXIT_USERSPACE;
}

/*
 * This only decides.  If KVM then finds a reason to leave its loop, it calls
 * the host's handler of the vector as usual.
 */
fastpath_t vmx_mediated_fastpath_interrupt(struct kvm_vcpu *vcpu)
{
	if ((vmx_get_intr_info(vcpu) & INTR_INFO_VECTOR_MASK) != PERF_GUEST_MEDIATED_PMI_VECTOR ||
	    kvm_lapic_get_reg(vcpu->arch.apic, APIC_LVTPC) != APIC_DM_NMI ||
	    !(vcpu->arch.apic_base & MSR_IA32_APICBASE_ENABLE) ||
	    vcpu_to_pmu(vcpu)->pebs.debugctl || vcpu->guest_debug ||
	    !(pin_controls_get(to_vmx(vcpu)) & PIN_BASED_VIRTUAL_NMIS) ||
	    to_vmx(vcpu)->rmode.vm86_active ||
	    (to_vmx(vcpu)->idt_vectoring_info & VECTORING_INFO_VALID_MASK) ||
	    vcpu->arch.nmi_pending || kvm_is_exception_pending(vcpu) ||
	    vmcs_read32(GUEST_INTERRUPTIBILITY_INFO))
		return EXIT_FASTPATH_NONE;

	vcpu_to_mediated(vcpu)->pmi_taken = true;
	return EXIT_FASTPATH_REENTER_GUEST;
}

/* The hardware has masked its own LVTPC, and frozen the LBRs if the guest asked. */
void vmx_mediated_inject_pmi(struct kvm_vcpu *vcpu)
{
	vcpu_to_mediated(vcpu)->pmi_taken = false;
	if (kvm_pebs_caps.host_x2apic)
		native_apic_msr_eoi();
	else
		native_apic_mem_eoi();
	apic_set_reg(vcpu->arch.apic->regs, APIC_LVTPC, APIC_DM_NMI | APIC_LVT_MASKED);
	vcpu->arch.nmi_injected = true;
	vmx_inject_nmi(vcpu);
}
