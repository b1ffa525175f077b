// SPDX-License-Identifier: GPL-2.0-only
/*
 * Adaptive PEBS and load latency for guests, and an account of lost PEBS.
 *
 * The guest's PEBS_DATA_CFG is only ever stored.  What the hardware gets, and
 * which counters run, is worked out from the whole of the PMU's state just
 * before each VM entry, with interrupts off.  So it does not matter in what
 * order a guest or its VMM writes the registers, or when a filter is set.
 */
#include <linux/kvm_host.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include "../pebs.h"
#include "capabilities.h"
#include "pebs.h"
#include "vmx.h"

#define PEBSPROBE_VERSION		1

#define MSR_PERF_GLOBAL_STATUS_SET	0x391
#define MSR_PERF_GLOBAL_INUSE		0x392
#define GLOBAL_INUSE_PMI		BIT_ULL(63)

static bool __ro_after_init adaptive_pebs;
module_param(adaptive_pebs, bool, 0444);
MODULE_PARM_DESC(adaptive_pebs, "Offer adaptive PEBS and load latency in place of LBR (experimental)");

static int refuse_to_set(const char *value, const struct kernel_param *kp)
{
	return -EPERM;
}

static const struct kernel_param_ops report_ops = {
	.set = refuse_to_set,
	.get = param_get_uint,
};

static unsigned int __ro_after_init pebs_vmx;
module_param_cb(pebs_vmx, &report_ops, &pebs_vmx, 0444);
MODULE_PARM_DESC(pebs_vmx, "Whether perf knows the CPU's PEBS to be EPT-friendly (read-only)");

static unsigned int pebsprobe_version = PEBSPROBE_VERSION;
module_param_cb(pebsprobe_version, &report_ops, &pebsprobe_version, 0444);
MODULE_PARM_DESC(pebsprobe_version, "The version of pebsprobe's code (read-only)");

void __init vmx_pebs_hardware_setup(void)
{
	struct x86_pmu_capability host;
	u64 host_perf_cap = 0;

	perf_get_x86_pmu_capability(&host);
	pebs_vmx = boot_cpu_has(X86_FEATURE_PEBS) && host.pebs_ept;

	if (boot_cpu_has(X86_FEATURE_PDCM))
		rdmsrl(MSR_IA32_PERF_CAPABILITIES, host_perf_cap);

	if (!vmx_pebs_supported() || host.version < 5 ||
	    !(host_perf_cap & PERF_CAP_PEBS_BASELINE))
		adaptive_pebs = false;

	/*
	 * Below version 5, Linux enables load latency on counter N with bit
	 * 32 + N of PEBS_ENABLE.  With adaptive PEBS it then takes that bit for
	 * fixed counter N, and intel_pmu_pebs_event_update_no_drain() follows a
	 * NULL event.  Version 5 has no such bits.
	 */
	if (adaptive_pebs)
		kvm_pmu_cap.version = 5;
}

u64 __init vmx_pebs_adjust_capabilities(u64 perf_cap)
{
	if (!adaptive_pebs)
		return perf_cap;

	/*
	 * A guest with both LBR and adaptive PEBS would ask for the LBR group
	 * whenever it samples branches precisely, and be refused.
	 */
	return (perf_cap | PERF_CAP_PEBS_BASELINE) & ~(u64)PMU_CAP_LBR_FMT;
}

static bool has_v4_status(struct kvm_pmu *pmu)
{
	return adaptive_pebs && pmu->version >= 4;
}

/* Also keeps what was written under other capabilities from living on. */
void vmx_pebs_refresh(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	pmu->pebs_data_cfg_rsvd |= ~PEBS_SAFE_GROUPS;
	pmu->guest_pebs_data_cfg = 0;
	pmu->pebs_latency = 0;

	if (adaptive_pebs)
		pmu->pebs_enable &= ~pmu->pebs_enable_rsvd;
	if (has_v4_status(pmu))
		pmu->global_status_rsvd &= ~(GLOBAL_STATUS_LBRS_FROZEN |
					     GLOBAL_STATUS_COUNTERS_FROZEN |
					     GLOBAL_STATUS_UNC_OVF);
}

bool vmx_pebs_is_valid_msr(struct kvm_vcpu *vcpu, u32 msr)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	switch (msr) {
	case MSR_PEBS_LD_LAT_THRESHOLD:
		return pmu->version >= 5 &&
		       !(pmu->pebs_data_cfg_rsvd & PEBS_DATACFG_MEMINFO);
	case MSR_PERF_GLOBAL_STATUS_SET:
	case MSR_PERF_GLOBAL_INUSE:
		return has_v4_status(pmu);
	default:
		return false;
	}
}

static u64 global_in_use(struct kvm_pmu *pmu)
{
	u64 in_use = pmu->pebs_enable ? GLOBAL_INUSE_PMI : 0;
	struct kvm_pmc *pmc;
	bool used, pmi;
	int i;

	kvm_for_each_pmc(pmu, pmc, i, pmu->all_valid_pmc_idx) {
		if (pmc_is_gp(pmc)) {
			used = pmc->eventsel & ARCH_PERFMON_EVENTSEL_EVENT;
			pmi = pmc->eventsel & ARCH_PERFMON_EVENTSEL_INT;
		} else {
			used = pmc_speculative_in_use(pmc);
			pmi = fixed_ctrl_field(pmu->fixed_ctr_ctrl,
					       i - KVM_FIXED_PMC_BASE_IDX) &
			      INTEL_FIXED_0_ENABLE_PMI;
		}
		in_use |= (used ? BIT_ULL(i) : 0) | (pmi ? GLOBAL_INUSE_PMI : 0);
	}
	return in_use;
}

int vmx_pebs_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr_info)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	if (msr_info->index == MSR_PEBS_LD_LAT_THRESHOLD)
		msr_info->data = pmu->pebs_latency;
	else if (msr_info->index == MSR_PERF_GLOBAL_INUSE)
		msr_info->data = global_in_use(pmu);
	else
		msr_info->data = 0;
	return 0;
}

int vmx_pebs_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr_info)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 data = msr_info->data;

	switch (msr_info->index) {
	case MSR_PEBS_LD_LAT_THRESHOLD:
		if (data & ~PEBS_LATENCY_BITS)
			return 1;
		if (pmu->pebs_latency != data) {
			pmu->pebs_latency = data;
			reprogram_counters(pmu, pmu->pebs_enable);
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

static bool pmc_is_adaptive(struct kvm_pmc *pmc)
{
	if (pmc_is_gp(pmc))
		return pebs_gp_is_adaptive(pmc->eventsel);

	return pebs_fixed_is_adaptive(pmc_to_pmu(pmc)->fixed_ctr_ctrl,
				      pmc->idx - KVM_FIXED_PMC_BASE_IDX);
}

/*
 * Counts VM entries, once for each counter that is kept from running.  How
 * many records that costs cannot be known.
 */
static void account(struct kvm_pmc *pmc, struct pebs_plan plan,
		    u64 guest_global_ctrl, bool has_filter)
{
	struct perf_event *event = pmc->is_paused ? NULL : pmc->perf_event;
	struct kvm_vcpu_stat *stat = &pmc->vcpu->stat;
	u64 bit = BIT_ULL(pmc->idx);
	struct pebs_counter counter = {
		.filtered = (plan.filtered & bit) || (has_filter && !event),
		.mixed = plan.mixed & bit,
		.has_event = event,
		.scheduled = event && event->state == PERF_EVENT_STATE_ACTIVE,
		.same_index = event && event->hw.idx == pmc->idx,
		.enabled_by_perf = guest_global_ctrl & bit,
	};

	switch (pebs_classify(counter)) {
	case PEBS_RUNS:
		break;
	case PEBS_FILTERED:
		stat->pebs_filtered++;
		break;
	case PEBS_MIXED_FORMATS:
		stat->pebs_mixed_formats++;
		break;
	case PEBS_NO_EVENT:
		stat->pebs_create_failed++;
		break;
	case PEBS_NOT_SCHEDULED:
		stat->pebs_not_scheduled++;
		break;
	case PEBS_CROSS_MAPPED:
		stat->pebs_cross_mapped++;
		break;
	case PEBS_HOST_IN_USE:
		stat->pebs_host_in_use++;
		break;
	}
}

/* perf_guest_get_msrs(), for a guest that has a PEBS counter enabled. */
struct perf_guest_switch_msr *vmx_pebs_guest_get_msrs(struct kvm_vcpu *vcpu,
						      int *nr)
{
	bool has_filter = rcu_access_pointer(vcpu->kvm->arch.pmu_event_filter);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	unsigned long enabled = pmu->pebs_enable & pmu->global_ctrl;
	unsigned long active = 0, adaptive = 0;
	struct perf_guest_switch_msr *msrs;
	struct pebs_plan plan;
	struct kvm_pmc *pmc;
	int i;

	kvm_for_each_pmc(pmu, pmc, i, &enabled) {
		__assign_bit(i, &active, pmc_speculative_in_use(pmc));
		__assign_bit(i, &adaptive, pmc_is_adaptive(pmc));
	}

	plan = pebs_plan_entry(active, adaptive, pmu->guest_pebs_data_cfg,
			       has_filter);
	pmu->pebs_data_cfg = plan.data_cfg;

	/* Perf keeps the counters in this mask off, whatever put them there. */
	intel_pmu_cross_mapped_check(pmu);
	pmu->host_cross_mapped_mask |= plan.mixed | plan.filtered;

	msrs = perf_guest_get_msrs(nr, pmu);
	if (!msrs || WARN_ON_ONCE(msrs[0].msr != MSR_CORE_PERF_GLOBAL_CTRL))
		return msrs;

	kvm_for_each_pmc(pmu, pmc, i, &active)
		account(pmc, plan, msrs[0].guest, has_filter);
	return msrs;
}
