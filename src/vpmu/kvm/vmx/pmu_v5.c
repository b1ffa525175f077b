// SPDX-License-Identifier: GPL-2.0-only
/*
 * What version 5 of the PMU has beyond version 2, and the latency threshold.
 *
 * Below version 5, Linux enables load latency on counter N with bit 32 + N of
 * PEBS_ENABLE.  With adaptive PEBS it then takes that bit for fixed counter N,
 * and intel_pmu_pebs_event_update_no_drain() follows a NULL event.  So a vCPU
 * that has adaptive PEBS is shown version 5, and no other is.
 */
#include <linux/kvm_host.h>

#include "pebs.h"
#include "vmx.h"

#define GLOBAL_INUSE_PMI	BIT_ULL(63)

void vmx_pmu_v5_refresh(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	int i;

	pmu->pebs.has.version_5 = true;
	pmu->version = 5;
	pmu->global_status_rsvd &= ~(GLOBAL_STATUS_LBRS_FROZEN |
				     GLOBAL_STATUS_COUNTERS_FROZEN |
				     GLOBAL_STATUS_ASIF | GLOBAL_STATUS_UNC_OVF);

	/*
	 * AnyThread is deprecated, but Linux still passes it on from a raw
	 * event.  It is stored and ignored: it would count another's thread.
	 */
	pmu->reserved_bits &= ~ARCH_PERFMON_EVENTSEL_ANY;
	for (i = 0; i < pmu->nr_arch_fixed_counters; i++)
		pmu->fixed_ctr_ctrl_rsvd &=
			~intel_fixed_bits_by_idx(i, INTEL_FIXED_0_ANYTHREAD);
}

bool vmx_pmu_v5_is_valid_msr(struct kvm_vcpu *vcpu, u32 msr)
{
	return vcpu_to_pmu(vcpu)->pebs.has.version_5 &&
	       (msr == MSR_PEBS_LD_LAT_THRESHOLD ||
		msr == MSR_PERF_GLOBAL_STATUS_SET ||
		msr == MSR_PERF_GLOBAL_INUSE);
}

static u64 global_in_use(struct kvm_pmu *pmu)
{
	u64 in_use = pmu->pebs_enable ? GLOBAL_INUSE_PMI : 0;
	u64 counters = ~pmu->global_ctrl_rsvd;
	struct kvm_pmc *pmc;
	bool used;

	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		used = pmc_is_gp(pmc) ? pmc->eventsel & ARCH_PERFMON_EVENTSEL_EVENT :
					pmc_is_locally_enabled(pmc);
		in_use |= (used ? BIT_ULL(pmc->idx) : 0) |
			  (pmc_interrupts(pmc) ? GLOBAL_INUSE_PMI : 0);
	}
	return in_use;
}

int vmx_pmu_v5_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr_info)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	if (msr_info->index == MSR_PEBS_LD_LAT_THRESHOLD)
		msr_info->data = pmu->pebs.latency;
	else if (msr_info->index == MSR_PERF_GLOBAL_INUSE)
		msr_info->data = global_in_use(pmu);
	else
		msr_info->data = 0;
	return 0;
}

int vmx_pmu_v5_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr_info)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 data = msr_info->data;

	switch (msr_info->index) {
	case MSR_PEBS_LD_LAT_THRESHOLD:
		if (data & ~PEBS_LATENCY_BITS)
			return 1;
		if (pmu->pebs.latency != data) {
			pmu->pebs.latency = data;
			kvm_pmu_request_counters_reprogram(pmu, pmu->pebs_enable);
		}
		return 0;
	case MSR_PERF_GLOBAL_STATUS_SET:
		if (data & (pmu->global_status_rsvd | GLOBAL_STATUS_COND_CHG))
			return 1;
		pmu->global_status |= data;
		return 0;
	default:
		return 1;
	}
}

/*
 * At an interrupt, the status bits stop the counters and the LBRs until the
 * guest clears them.  The hardware's own are cleared by the host's handler.
 */
void vmx_pmu_v5_freeze(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	if (vmx_pmu_v5_debugctl(vcpu) & DEBUGCTLMSR_FREEZE_PERFMON_ON_PMI)
		pmu->global_status |= GLOBAL_STATUS_COUNTERS_FROZEN;
	if (vmx_guest_debugctl_read() & DEBUGCTLMSR_FREEZE_LBRS_ON_PMI)
		pmu->global_status |= GLOBAL_STATUS_LBRS_FROZEN;
}

/* Keeps the hardware's LBRs off for as long as the guest's are frozen. */
void vmx_pmu_v5_sync_debugctl(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 debugctl;

	if (pmu->global_status & GLOBAL_STATUS_LBRS_FROZEN) {
		debugctl = vmx_guest_debugctl_read();
		pmu->pebs.debugctl |= debugctl & DEBUGCTLMSR_LBR;
		vmx_guest_debugctl_write(vcpu, debugctl & ~DEBUGCTLMSR_LBR);
	} else if (pmu->pebs.debugctl & DEBUGCTLMSR_LBR) {
		debugctl = vmx_guest_debugctl_read();
		pmu->pebs.debugctl &= ~DEBUGCTLMSR_LBR;
		vmx_guest_debugctl_write(vcpu, debugctl | DEBUGCTLMSR_LBR);
	}
}
