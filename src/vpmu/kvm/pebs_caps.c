// SPDX-License-Identifier: GPL-2.0-only
/*
 * What kvm-intel offers beyond stock KVM's PMU, for the code in kvm.ko.
 */
#include <linux/kvm_host.h>

#include "hooks.h"

struct kvm_pebs_caps kvm_pebs_caps __read_mostly;
EXPORT_SYMBOL_FOR_KVM_INTERNAL(kvm_pebs_caps);

/* Whether @msr is to be left out of those that userspace saves. */
bool kvm_pebs_lacks_msr(u32 msr)
{
	switch (msr) {
	case MSR_PEBS_LD_LAT_THRESHOLD:
		return !kvm_pebs_caps.latency;
	case MSR_OFFCORE_RSP_0:
	case MSR_OFFCORE_RSP_1:
		return !kvm_pebs_caps.offcore || kvm_pebs_caps.offmodule;
	case MSR_OMR_0 ... MSR_OMR_0 + 3:
		return !kvm_pebs_caps.offcore || !kvm_pebs_caps.offmodule;
	case MSR_IA32_PEBS_ENABLE:
	case MSR_PEBS_DATA_CFG:
		return kvm_pebs_caps.arch_pebs;
	case MSR_IA32_PEBS_BASE:
	case MSR_IA32_PEBS_INDEX:
	case MSR_GP_CFG_C(0) ... MSR_GP_CFG_C(7):
	case MSR_FIXED_CFG_C(0) ... MSR_FIXED_CFG_C(2):
		return !kvm_pebs_caps.arch_pebs;
	case MSR_FIXED_CFG_C(KVM_SLOTS_COUNTER):
		return !kvm_pebs_caps.arch_pebs || !kvm_pebs_caps.topdown;
	case MSR_PEBS_FRONTEND:
		return !kvm_pebs_caps.frontend;
	case MSR_ARCH_LBR_CTL:
		return !kvm_pebs_caps.arch_lbr;
	case MSR_CORE_PERF_FIXED_CTR3:
	case MSR_PERF_METRICS:
		return !kvm_pebs_caps.topdown;
	case MSR_RELOAD_FIXED_CTR0 ... MSR_RELOAD_FIXED_CTR0 + 2:
		return !kvm_pebs_caps.output_to_pt;
	case MSR_RELOAD_PMC0 ... MSR_RELOAD_PMC0 + 7:
		return !kvm_pebs_caps.output_to_pt ||
		       msr - MSR_RELOAD_PMC0 >= kvm_pmu_cap.num_counters_gp;
	default:
		return false;
	}
}
