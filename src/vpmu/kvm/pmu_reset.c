// SPDX-License-Identifier: GPL-2.0-only
/*
 * Userspace has no ioctl for RESET, and resets only the MSRs that it knows.
 * So a vCPU that has run, and that it puts at the reset vector, is taken to
 * have been reset.  Userspace writes its MSRs afterwards.
 */
#include <linux/kvm_host.h>

#include "hooks.h"

/* In kvm_pmu_reset(), after the events have been released. */
void kvm_pebs_reset(struct kvm_pmu *pmu)
{
	kvm_pmu_cancel_review(pmu);
	pmu->pebs_enable = 0;
	pmu->pebs_data_cfg = 0;
	pmu->pebs = (struct kvm_pebs){
		.cached_data_cfg = READ_ONCE(pmu->pebs.cached_data_cfg),
		.restarted = true,
	};
}

static bool is_at_reset_vector(struct kvm_vcpu *vcpu)
{
	return !is_protmode(vcpu) && kvm_rip_read(vcpu) == 0xfff0 &&
	       kvm_x86_call(get_segment_base)(vcpu, VCPU_SREG_CS) == 0xffff0000;
}

void kvm_pmu_check_for_reset(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	struct kvm_pmu_features has = pmu->pebs.has;
	u64 counters = ~pmu->global_ctrl_rsvd;
	struct kvm_pmc *pmc;

	if (!pmu->version || boot_cpu_data.x86_vendor != X86_VENDOR_INTEL ||
	    vcpu->arch.last_vmentry_cpu == -1 || !is_at_reset_vector(vcpu))
		return;

	/* KVM's own callers go on to refresh or free the PMU. */
	kvm_pmu_reset(vcpu);
	pmu->pebs.has = has;

	bitmap_zero(pmu->pmc_in_use, X86_PMC_IDX_MAX);
	while ((pmc = kvm_next_pmc(pmu, &counters)))
		kvm_pmu_recalc_pmc_emulation(pmu, pmc);
	pmu->ds_area = 0;
	kvm_msr_write(vcpu, MSR_IA32_DEBUGCTLMSR, 0);
	if (kvm_pmu_has_perf_global_ctrl(pmu))
		kvm_msr_write(vcpu, MSR_CORE_PERF_GLOBAL_CTRL,
			      BIT_ULL(pmu->nr_arch_gp_counters) - 1);
}
