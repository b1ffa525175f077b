// SPDX-License-Identifier: GPL-2.0-only
/*
 * The slots counter and PERF_METRICS.
 *
 * The slots counter is backed by a perf event like any other fixed counter,
 * and that event keeps the host's metrics off the hardware.  But the metrics
 * are right only if the counter starts at zero, which perf arranges only for
 * a group, and a kernel event cannot be in one.  So both registers are zeroed
 * before each VM entry and read after the exit, and then perf gets its value
 * back.  The guest never touches either.
 */
#include <linux/kvm_host.h>
#include <linux/perf_event.h>

#include "pebs.h"
#include "vmx.h"

#define RDPMC_SLOTS	(INTEL_PMC_FIXED_RDPMC_BASE | KVM_SLOTS_COUNTER)

void vmx_topdown_refresh(struct kvm_pmu *pmu)
{
	u64 controls = INTEL_FIXED_0_KERNEL | INTEL_FIXED_0_USER |
		       INTEL_FIXED_0_ENABLE_PMI | ICL_FIXED_0_ADAPTIVE;

	pmu->pebs.has.topdown = true;
	pmu->fixed_counters[KVM_SLOTS_COUNTER] = (struct kvm_pmc){
		.type = KVM_PMC_FIXED,
		.idx = INTEL_PMC_IDX_FIXED_SLOTS,
		.eventsel = INTEL_TD_SLOTS,
		.vcpu = pmu_to_vcpu(pmu),
	};
	pmu->nr_arch_fixed_counters = KVM_SLOTS_COUNTER + 1;
	__set_bit(INTEL_PMC_IDX_FIXED_SLOTS, pmu->all_valid_pmc_idx);

	pmu->fixed_ctr_ctrl_rsvd &= ~intel_fixed_bits_by_idx(KVM_SLOTS_COUNTER, controls);
	pmu->global_ctrl_rsvd &= ~(GLOBAL_CTRL_SLOTS | GLOBAL_CTRL_METRICS);
	pmu->global_status_rsvd &= ~(GLOBAL_CTRL_SLOTS | GLOBAL_CTRL_METRICS);
	pmu->pebs_enable_rsvd &= ~GLOBAL_CTRL_SLOTS;
}

void vmx_topdown_start(struct kvm_pmu *pmu)
{
	wrmsrq(MSR_CORE_PERF_FIXED_CTR3, 0);
	wrmsrq(MSR_PERF_METRICS, 0);
	pmu->pebs.topdown_loaded = true;
}

/* Adds what the hardware has measured to the guest's metrics.  Returns the guest's slots. */
u64 vmx_topdown_stop(struct kvm_pmu *pmu)
{
	struct kvm_pmc *pmc = &pmu->fixed_counters[KVM_SLOTS_COUNTER];
	u64 slots = native_read_pmc(RDPMC_SLOTS);

	topdown_add(&pmu->pebs.topdown, slots, native_read_pmc(INTEL_PMC_FIXED_RDPMC_METRICS));
	pmu->pebs.topdown_loaded = false;
	return (pmc->counter + slots) & pmc_bitmask(pmc);
}

/* If the guest has its slots counter on.  @hardware is the real GLOBAL_CTRL. */
void vmx_topdown_enter(struct kvm_pmu *pmu, u64 hardware)
{
	struct kvm_pmc *pmc = &pmu->fixed_counters[KVM_SLOTS_COUNTER];
	bool wanted = (pmu->global_ctrl & GLOBAL_CTRL_METRICS) && !pmc_is_pebs(pmc) &&
		      topdown_is_measuring(&pmu->pebs.topdown);
	bool possible = (hardware & GLOBAL_CTRL_METRICS) && !kvm_pmu_has_filter(pmu);

	if (!pmc_is_scheduled(pmc) || !pmc_has_own_index(pmc) || (wanted && !possible)) {
		pmc->vcpu->stat.topdown_withheld++;
		return;
	}
	if (!wanted)
		return;

	pmu->pebs.perf_slots = native_read_pmc(RDPMC_SLOTS);
	vmx_topdown_start(pmu);
}

/* After an entry with ->topdown_loaded set. */
void vmx_topdown_exit(struct kvm_pmu *pmu)
{
	struct kvm_pmc *pmc = &pmu->fixed_counters[KVM_SLOTS_COUNTER];

	pmc->counter = vmx_topdown_stop(pmu);
	wrmsrq(MSR_CORE_PERF_FIXED_CTR3, pmu->pebs.perf_slots);

	/* Perf counts from now on, and must learn how far off the overflow is. */
	if (!topdown_is_measuring(&pmu->pebs.topdown))
		kvm_pmu_request_counter_reprogram(pmc);
}
