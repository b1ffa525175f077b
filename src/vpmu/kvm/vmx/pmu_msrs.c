// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hands each register of the PMU that stock KVM lacks to the file that has it.
 */
#include <linux/kvm_host.h>

#include "hooks.h"

bool vmx_pebs_is_valid_msr(struct kvm_vcpu *vcpu, u32 msr)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	if (msr == MSR_KVM_PEBS_OWED)
		return pmu->pebs.has.pebs;
	if (msr == MSR_PERF_METRICS)
		return pmu->pebs.has.topdown;
	if (pmu_has_arch_pebs(pmu) && vmx_arch_pebs_is_valid_msr(pmu, msr))
		return true;

	return vmx_arch_lbr_is_valid_msr(vcpu, msr) ||
	       vmx_extra_regs_is_valid_msr(pmu, msr) ||
	       vmx_pebs_pt_reloaded_pmc(pmu, msr) ||
	       vmx_pmu_v5_is_valid_msr(vcpu, msr);
}

/* This and the next are for a register that is valid. */
int vmx_pebs_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	struct kvm_pmc *reloaded = vmx_pebs_pt_reloaded_pmc(pmu, msr->index);

	if (msr->index == MSR_KVM_PEBS_OWED)
		return kvm_pebs_get_owed(pmu, msr);
	if (pmu_has_arch_pebs(pmu) && vmx_arch_pebs_is_valid_msr(pmu, msr->index))
		return vmx_arch_pebs_get_msr(vcpu, msr);

	if (msr->index == MSR_PERF_METRICS)
		msr->data = kvm_topdown_metrics(pmu);
	else if (vmx_arch_lbr_is_valid_msr(vcpu, msr->index))
		msr->data = vmx_arch_lbr_get_msr(vcpu, msr->index);
	else if (vmx_extra_regs_is_valid_msr(pmu, msr->index))
		msr->data = vmx_extra_regs_get_msr(pmu, msr->index);
	else if (reloaded)
		msr->data = pmc_to_pebs(reloaded)->reload;
	else
		return vmx_pmu_v5_get_msr(vcpu, msr);
	return 0;
}

int vmx_pebs_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	struct kvm_pmc *reloaded = vmx_pebs_pt_reloaded_pmc(pmu, msr->index);

	if (msr->index == MSR_KVM_PEBS_OWED)
		return kvm_pebs_set_owed(pmu, msr);
	if (pmu_has_arch_pebs(pmu) && vmx_arch_pebs_is_valid_msr(pmu, msr->index))
		return vmx_arch_pebs_set_msr(vcpu, msr);
	if (msr->index == MSR_PERF_METRICS) {
		topdown_write(&pmu->pebs.topdown, msr->data);
		return 0;
	}
	if (vmx_arch_lbr_is_valid_msr(vcpu, msr->index))
		return vmx_arch_lbr_set_msr(vcpu, msr->index, msr->data);
	if (vmx_extra_regs_is_valid_msr(pmu, msr->index))
		return vmx_extra_regs_set_msr(pmu, msr->index, msr->data);
	if (!reloaded)
		return vmx_pmu_v5_set_msr(vcpu, msr);

	if (msr->data & ~pmc_bitmask(reloaded))
		return 1;
	pmc_to_pebs(reloaded)->reload = msr->data;
	return 0;
}
