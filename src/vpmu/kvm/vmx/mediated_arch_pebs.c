// SPDX-License-Identifier: GPL-2.0-only
/*
 * Architectural PEBS on the mediated PMU.
 *
 * In the host, the guest's PEBS_BASE would be an address of the host's.  So the
 * CPU switches that register itself, and it never holds the guest's value
 * outside the guest.
 *
 * Perf leaves CFG_B and CFG_C as they are when it stops a counter.  They would
 * take effect on the guest's, and send its records to the host's buffer.  So
 * they are exchanged for every guest that counts, with PEBS or without.
 */
#include <linux/kvm_host.h>

#include "pebs.h"
#include "vmx.h"

static u64 counters_among(struct kvm_pmu *pmu, u64 hardware)
{
	return hardware & ~pmu->global_ctrl_rsvd;
}

/* The counters in @precise get the guest's CFG_C, and all else is zero. */
static void load_configuration(struct kvm_vcpu *vcpu, u64 precise)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 counters = counters_among(pmu, kvm_pebs_caps.host_auto_reload), wanted;
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		rdmsrq(pmc_v6_msr(pmc, PMC_CFG_B), state->host_cfg_b[pmc_ordinal(pmc)]);
		if (state->host_cfg_b[pmc_ordinal(pmc)])
			wrmsrq(pmc_v6_msr(pmc, PMC_CFG_B), 0);
	}

	counters = counters_among(pmu, kvm_pebs_caps.host_arch_pebs);
	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		wanted = precise & BIT_ULL(pmc->idx) ? pmc_to_pebs(pmc)->cfg_c : 0;
		rdmsrq(pmc_v6_msr(pmc, PMC_CFG_C), state->host_cfg_c[pmc_ordinal(pmc)]);
		if (state->host_cfg_c[pmc_ordinal(pmc)] != wanted)
			wrmsrq(pmc_v6_msr(pmc, PMC_CFG_C), wanted);
	}
}

static void put_configuration(struct kvm_vcpu *vcpu)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 counters = counters_among(pmu, kvm_pebs_caps.host_arch_pebs);
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &counters)))
		if (state->host_cfg_c[pmc_ordinal(pmc)] || pmc_is_pebs(pmc))
			wrmsrq(pmc_v6_msr(pmc, PMC_CFG_C), state->host_cfg_c[pmc_ordinal(pmc)]);

	counters = counters_among(pmu, kvm_pebs_caps.host_auto_reload);
	while ((pmc = kvm_next_pmc(pmu, &counters)))
		if (state->host_cfg_b[pmc_ordinal(pmc)])
			wrmsrq(pmc_v6_msr(pmc, PMC_CFG_B), state->host_cfg_b[pmc_ordinal(pmc)]);
}

/* After the LBRs have been loaded. */
void vmx_mediated_arch_pebs_load(struct kvm_vcpu *vcpu)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 running = vmx_mediated_withhold(vcpu, true), host_base;
	union arch_pebs_index no_room;

	/* These are off.  They must not come on while the LBRs are the host's. */
	if (!state->lbr_loaded)
		state->withheld |= pmu->pebs.with_branches;

	/* A nested guest's VMCS lacks the control. */
	if (is_guest_mode(vcpu))
		state->withheld |= pmu->pebs_enable;

	load_configuration(vcpu, pmu->pebs_enable & ~state->withheld);
	state->pebs_loaded = true;
	if (!pmu->pebs.has.arch_pebs)
		return;

	wrmsrq(MSR_PEBS_LD_LAT_THRESHOLD, pmu->pebs.latency);
	rdmsrq(MSR_IA32_PEBS_INDEX, state->host_index);
	if (pmu->pebs.may_owe) {
		no_room.whole = state->host_index;
		no_room.full = 1;
		no_room.en = 0;
		wrmsrq(MSR_IA32_PEBS_INDEX, no_room.whole);
		vmx_mediated_load_owed(vcpu, running & ~state->withheld);
	}
	wrmsrq(MSR_IA32_PEBS_INDEX, pmu->pebs.index);
	if (is_guest_mode(vcpu))
		return;

	tertiary_exec_controls_set(to_vmx(vcpu), tertiary_exec_controls_get(to_vmx(vcpu)) |
						 TERTIARY_EXEC_PEBS_USE_GPA);
	rdmsrq(MSR_IA32_PEBS_BASE, host_base);
	vmx_switch_pebs_buffer(vcpu, MSR_IA32_PEBS_BASE, pmu->pebs.base, host_base);
}

void vmx_mediated_arch_pebs_put(struct kvm_vcpu *vcpu, u64 status)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	put_configuration(vcpu);
	if (!pmu->pebs.has.arch_pebs)
		return;

	rdmsrq(MSR_IA32_PEBS_INDEX, pmu->pebs.index);
	pmu->pebs.index &= PEBS_INDEX_BITS;
	wrmsrq(MSR_IA32_PEBS_INDEX, vcpu_to_mediated(vcpu)->host_index);
	vmx_switch_pebs_buffer(vcpu, MSR_IA32_PEBS_BASE, 0, 0);
	vmx_mediated_put_owed(vcpu, status);
}
