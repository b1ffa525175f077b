// SPDX-License-Identifier: GPL-2.0-only
/*
 * What changes hands with the mediated PMU, beyond stock KVM's counters.
 *
 * KVM takes the hardware from perf before it enters the guest, and gives it
 * back at the first exit that leaves the fast path.  Interrupts are off for all
 * that time, and the counters run only inside the guest.  Our state is loaded
 * after KVM's and put before it.  KVM then reads the counters and the status
 * from the hardware, so what the guest is to see is written there first.
 */
#include <linux/delay.h>
#include <linux/kvm_host.h>

#include <asm/apic.h>

#include "pebs.h"
#include "smm.h"
#include "vmx.h"

static void intercept_counters(struct kvm_vcpu *vcpu, bool set)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 counters = ~(pmu->global_ctrl_rsvd | GLOBAL_CTRL_SLOTS | GLOBAL_CTRL_METRICS);
	struct kvm_pmc *pmc;
	int i;

	for (i = 0; i < pmu->nr_arch_gp_counters; i++) {
		vmx_set_intercept_for_msr(vcpu, MSR_IA32_PERFCTR0 + i, MSR_TYPE_RW, set);
		vmx_set_intercept_for_msr(vcpu, MSR_IA32_PMC0 + i, MSR_TYPE_RW,
					  set || !fw_writes_is_enabled(vcpu));
	}
	for (i = 0; i <= KVM_SLOTS_COUNTER; i++)
		vmx_set_intercept_for_msr(vcpu, MSR_CORE_PERF_FIXED_CTR0 + i, MSR_TYPE_RW,
					  set || i >= pmu->nr_arch_fixed_counters ||
					  i == KVM_SLOTS_COUNTER);
	while (pmu_has_arch_pebs(pmu) && (pmc = kvm_next_pmc(pmu, &counters)))
		vmx_set_intercept_for_msr(vcpu, pmc_v6_msr(pmc, PMC_CTR), MSR_TYPE_RW, set);
	vmx_set_intercept_for_msr(vcpu, MSR_CORE_PERF_GLOBAL_STATUS, MSR_TYPE_R,
				  set || kvm_need_perf_global_ctrl_intercept(vcpu));

	/* Only its status bit tells that a counter owes a record. */
	vmx_set_intercept_for_msr(vcpu, MSR_CORE_PERF_GLOBAL_OVF_CTRL, MSR_TYPE_RW, true);
}

static noinline void set_direct(struct kvm_vcpu *vcpu, u8 direct)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	u8 changed = state->direct_is_known ? state->direct ^ direct : U8_MAX;
	unsigned int i;
	u32 msr;

	if (changed & DIRECT_COUNTERS)
		intercept_counters(vcpu, !(direct & DIRECT_COUNTERS));
	if (changed & DIRECT_PEBS)
		vmx_set_intercept_for_msr(vcpu, pmu_has_arch_pebs(vcpu_to_pmu(vcpu)) ?
					  MSR_IA32_PEBS_INDEX : MSR_IA32_PEBS_ENABLE,
					  MSR_TYPE_RW, !(direct & DIRECT_PEBS));
	if ((changed & DIRECT_LBR) && intel_pmu_lbr_is_enabled(vcpu))
		for (i = 0; (msr = vmx_lbr_msr(vcpu, i)); i++)
			vmx_set_intercept_for_msr(vcpu, msr, MSR_TYPE_RW, !(direct & DIRECT_LBR));

	state->direct = direct;
	state->direct_is_known = true;
}

/* Whether every value that the hardware takes is one that the guest may write. */
static bool pebs_enable_can_be_direct(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	return pmu->ds_area && !(pmu->pebs.data_cfg & PEBS_LBR_GROUP) &&
	       !kvm_pebs_caps.host_output_to_pt &&
	       !kvm_need_perf_global_ctrl_intercept(vcpu);
}

/* As in topdown.c, the hardware measures from zero, and RDPMC must then exit. */
static void load_topdown(struct kvm_pmu *pmu)
{
	if (!(pmu->pebs.programmed & ~pmu->pebs_enable & GLOBAL_CTRL_SLOTS) ||
	    !topdown_is_measuring(&pmu->pebs.topdown)) {
		wrmsrq(MSR_PERF_METRICS, kvm_topdown_metrics(pmu));
		return;
	}
	if (kvm_pmu_has_filter(pmu))
		pmu_to_vcpu(pmu)->stat.topdown_withheld++;
	vmx_topdown_start(pmu);
}

/* For a guest that has programmed a counter.  Returns whether RDPMC must exit. */
static bool load_for_counting(struct kvm_vcpu *vcpu, u8 *direct)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	bool restricted = kvm_pmu_has_filter(pmu) || is_guest_mode(vcpu) || is_smm(vcpu);

	if (pmu->pebs.programmed & pmu->pebs.with_extra_reg)
		vmx_extra_regs_load(pmu);
	if (pmu->pebs.has.topdown)
		load_topdown(pmu);
	if (kvm_pebs_caps.host_arch_pebs)
		vmx_mediated_arch_pebs_load(vcpu);
	else if (pmu->pebs.has.pebs && (pmu->ds_area || pmu->pebs_enable || pmu->pebs.may_owe))
		vmx_mediated_pebs_load(vcpu);

	state->fast = pmu->pebs.has.version_5 && !restricted &&
		      !pmu->pebs.may_owe && !pmu->pebs.output;
	if (state->fast && (pmu_has_arch_pebs(pmu) || pebs_enable_can_be_direct(vcpu)))
		*direct |= DIRECT_PEBS;
	/* The hardware's value is not the guest's then. */
	if (pmu->pebs.may_owe)
		*direct &= ~DIRECT_COUNTERS;

	return restricted || pmu->pebs.may_owe || pmu->pebs.topdown_loaded ||
	       kvm_need_rdpmc_intercept(vcpu);
}

/* Before the first VM entry since KVM has taken the hardware. */
void vmx_mediated_load(struct kvm_vcpu *vcpu)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u8 direct = DIRECT_COUNTERS;
	bool rdpmc_exits = true;

	state->loaded = true;
	state->settled = pmu->global_status;
	if (intel_pmu_lbr_is_enabled(vcpu))
		vmx_mediated_lbr_load(vcpu);
	if (state->lbr_loaded)
		direct |= DIRECT_LBR;
	if (pmu->pebs.has.arch_lbr)
		vmx_arch_lbr_enter(vcpu, state->lbr_loaded && !is_guest_mode(vcpu));

	if (pmu->pebs.programmed || pmu->pebs.may_owe)
		rdpmc_exits = load_for_counting(vcpu, &direct);
	exec_controls_changebit(to_vmx(vcpu), CPU_BASED_RDPMC_EXITING, rdpmc_exits);
	if (direct != state->direct || !state->direct_is_known)
		set_direct(vcpu, direct);
	state->idle = !pmu->pebs.programmed && !state->pebs_loaded && !state->lbr_loaded &&
		      !is_guest_mode(vcpu);
}

static bool raises_pmi(struct kvm_pmu *pmu, u64 status)
{
	u64 counters = status & pmu->pebs.programmed;
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &counters)))
		if (pmc_interrupts(pmc))
			return true;

	return status & (GLOBAL_STATUS_BUFFER_OVF | GLOBAL_STATUS_ARCH_PEBS_THRESHOLD |
			 GLOBAL_STATUS_TRACE_TOPAPMI);
}

static bool lvtpc_is_masked(void)
{
	return (kvm_pebs_caps.host_x2apic ? native_apic_msr_read(APIC_LVTPC) :
					    native_apic_mem_read(APIC_LVTPC)) & APIC_LVT_MASKED;
}

/*
 * A PMI can come well after its cause.  Once KVM has given LVTPC back, it would
 * be an NMI of the host's, and the guest's sampling would stop for want of it.
 * Its arrival masks LVTPC.  The guest may have stopped the counter meanwhile,
 * so its controls do not tell whether one is under way.
 */
static noinline void await_guest_pmi(struct kvm_vcpu *vcpu, u64 status)
{
	int waited;

	for (waited = 0; !lvtpc_is_masked(); waited++) {
		if (waited == PMI_WAIT_MICROSECONDS) {
			if (raises_pmi(vcpu_to_pmu(vcpu), status))
				kvm_make_request(KVM_REQ_PMI, vcpu);
			return;
		}
		udelay(1);
	}
}

void vmx_mediated_put(struct kvm_vcpu *vcpu)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 status, unsettled;

	rdmsrq(MSR_CORE_PERF_GLOBAL_STATUS, status);
	if (state->pebs_loaded && kvm_pebs_caps.host_arch_pebs)
		vmx_mediated_arch_pebs_put(vcpu, status);
	else if (state->pebs_loaded)
		vmx_mediated_pebs_put(vcpu, status);
	if (pmu->pebs.topdown_loaded)
		wrmsrq(MSR_CORE_PERF_FIXED_CTR3, vmx_topdown_stop(pmu));
	if (state->lbr_loaded)
		vmx_mediated_lbr_put(vcpu);

	unsettled = status & ~(state->settled | pmu->pebs_enable | GLOBAL_STATUS_LBRS_FROZEN);
	if (unsettled)
		await_guest_pmi(vcpu, unsettled);

	/* An older PMU has no bit for frozen LBRs, and its guest would never clear it. */
	if (status & pmu->global_status_rsvd)
		wrmsrq(MSR_CORE_PERF_GLOBAL_OVF_CTRL, status & pmu->global_status_rsvd);

	state->loaded = false;
	state->pebs_loaded = false;
	state->withheld = 0;
	state->fast = false;
	state->pmi_taken = false;
}
