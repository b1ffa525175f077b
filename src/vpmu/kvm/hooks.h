/* SPDX-License-Identifier: GPL-2.0-only */
/* What Linux's files in kvm.ko call of ours.  Those on a hot path are inline. */
#ifndef __KVM_X86_HOOKS_H
#define __KVM_X86_HOOKS_H

#include <linux/delay.h>

#include "pebs.h"

/* cpuid.c */
void kvm_pebs_offer_cpuid(struct kvm_cpuid_entry2 *entry);

/* @asked is the guest's leaf, and @function the one that answers for it. */
static inline void kvm_pebs_adjust_cpuid(struct kvm_vcpu *vcpu, u32 asked,
					 u32 function, u32 index, u32 *eax,
					 u32 *ebx, u32 *ecx, u32 *edx)
{
	struct kvm_pmu_features *has = &vcpu_to_pmu(vcpu)->pebs.has;

	if (function == PMU_LEAF)
		kvm_pmu_v5_adjust_cpuid(vcpu, eax, ecx, edx);
	if (has->arch_lbr && (function == 7 || function == ARCH_LBR_LEAF))
		kvm_arch_lbr_adjust_cpuid(function, index, eax, ebx, ecx, edx);
	if (has->arch_pebs && (asked == 7 || asked == ARCH_PERFMON_EXT_LEAF))
		kvm_arch_pebs_adjust_cpuid(vcpu, asked, index, eax, ebx, ecx, edx);
	if (!kvm_pebs_caps.pt)
		return;

	if (function == PT_LEAF)
		kvm_pt_adjust_cpuid(vcpu, index, eax, ecx);
	kvm_pt_adjust_clock_cpuid(vcpu, asked, eax, ebx, ecx, edx);
}

/* pmu.c */
void kvm_pebs_adjust_attr(struct kvm_pmc *pmc, struct perf_event_attr *attr);
void kvm_pebs_overflow(struct perf_event *event, struct perf_sample_data *data,
		       struct pt_regs *regs);
void kvm_pebs_event_created(struct kvm_pmc *pmc);
void kvm_pebs_event_released(struct kvm_pmc *pmc);
bool kvm_pebs_keep_reservation(struct kvm_pmc *pmc);
void kvm_pebs_reprogrammed(struct kvm_pmu *pmu, u64 counters);
void kvm_pebs_counter_written(struct kvm_pmc *pmc, u64 value);
bool kvm_pebs_emulate_event(struct kvm_pmc *pmc);
void kvm_pebs_reset(struct kvm_pmu *pmu);

/* Whether KVM can resume the counter's perf event as it always does. */
static inline bool kvm_pebs_event_is_plain(struct kvm_pmc *pmc)
{
	return !pmc_is_pebs(pmc) && !pmc_is_reserved(pmc) &&
	       pmc->perf_event->attr.config1 == pmc_config1(pmc);
}

/* The counters to reprogram when @data is about to become GLOBAL_CTRL. */
static inline u64 kvm_pebs_counters_to_reprogram(struct kvm_pmu *pmu, u64 data)
{
	return pmu->pebs.has.pebs ? kvm_pebs_counters_to_start(pmu, data) :
				   pmu->global_ctrl ^ data;
}

static inline bool kvm_topdown_is_rdpmc(struct kvm_pmu *pmu, unsigned int idx)
{
	return idx == INTEL_PMC_FIXED_RDPMC_METRICS && pmu->pebs.has.topdown;
}

/*
 * Perf has just stopped its events for the mediated PMU.  A PMI of theirs that
 * is still under way must not go to the guest.  Its handler clears the status.
 */
static inline void kvm_pebs_await_host_pmi(struct kvm_vcpu *vcpu)
{
	u64 status;
	int waited;

	if (!vcpu_to_pmu(vcpu)->pebs.has.mediated)
		return;

	for (waited = 0; waited < PMI_WAIT_MICROSECONDS; waited++) {
		rdmsrq(MSR_CORE_PERF_GLOBAL_STATUS, status);
		if (!(status & (GLOBAL_STATUS_BUFFER_OVF | GLOBAL_STATUS_ARCH_PEBS_THRESHOLD |
				(GLOBAL_CTRL_METRICS - 1))))
			break;
		udelay(1);
	}
}

/* regs.c */
void kvm_pmu_check_for_reset(struct kvm_vcpu *vcpu);

/* x86.c, or msrs.c */
#define KVM_PEBS_MSRS_TO_SAVE							\
	MSR_PEBS_LD_LAT_THRESHOLD,						\
	MSR_OFFCORE_RSP_0, MSR_OFFCORE_RSP_1, MSR_PEBS_FRONTEND,		\
	MSR_ARCH_LBR_CTL, MSR_CORE_PERF_FIXED_CTR3, MSR_PERF_METRICS,		\
	MSR_RELOAD_FIXED_CTR0, MSR_RELOAD_FIXED_CTR0 + 1,			\
	MSR_RELOAD_FIXED_CTR0 + 2,						\
	MSR_RELOAD_PMC0, MSR_RELOAD_PMC0 + 1, MSR_RELOAD_PMC0 + 2,		\
	MSR_RELOAD_PMC0 + 3, MSR_RELOAD_PMC0 + 4, MSR_RELOAD_PMC0 + 5,		\
	MSR_RELOAD_PMC0 + 6, MSR_RELOAD_PMC0 + 7,				\
	MSR_OMR_0, MSR_OMR_0 + 1, MSR_OMR_0 + 2, MSR_OMR_0 + 3,			\
	MSR_IA32_PEBS_BASE, MSR_IA32_PEBS_INDEX,				\
	MSR_GP_CFG_C(0), MSR_GP_CFG_C(1), MSR_GP_CFG_C(2), MSR_GP_CFG_C(3),	\
	MSR_GP_CFG_C(4), MSR_GP_CFG_C(5), MSR_GP_CFG_C(6), MSR_GP_CFG_C(7),	\
	MSR_FIXED_CFG_C(0), MSR_FIXED_CFG_C(1), MSR_FIXED_CFG_C(2),		\
	MSR_FIXED_CFG_C(3)

bool kvm_pebs_lacks_msr(u32 msr);

/*
 * A guest that sees a bit uses it, so it must have all that this needs.  Beside
 * architectural PEBS, Linux takes the baseline to promise the counters' snapshots.
 */
static inline u64 kvm_pebs_perf_capabilities(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	struct kvm_pmu_features *has = &vcpu_to_pmu(vcpu)->pebs.has;
	u64 hidden = has->topdown ? 0 : PERF_CAP_METRICS;

	if (kvm_pebs_caps.arch_pebs)
		hidden |= has->arch_pebs ? PERF_CAP_PEBS_BASELINE : PERF_CAP_PEBS_MASK;

	return vcpu->arch.perf_capabilities & ~(msr->host_initiated ? 0 : hidden);
}

/* The DS area would otherwise promise BTS, which KVM does not have, and PEBS of its own kind. */
static inline u64 kvm_pebs_misc_enable(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	if (!msr->host_initiated || !vcpu_to_pmu(vcpu)->pebs.has.pebs)
		return 0;

	return MSR_IA32_MISC_ENABLE_BTS_UNAVAIL |
	       (kvm_pebs_caps.arch_pebs ? MSR_IA32_MISC_ENABLE_PEBS_UNAVAIL : 0);
}

static inline void kvm_pebs_pre_run(struct kvm_vcpu *vcpu)
{
	if (kvm_pebs_caps.pre_run)
		kvm_pebs_caps.pre_run(vcpu);
}

/* The exit has left the fast path, and interrupts are about to be on. */
static inline void kvm_pebs_handle_exit_irqoff(struct kvm_vcpu *vcpu)
{
	vcpu_to_pmu(vcpu)->pebs.entered_stopped = false;
}

#endif /* __KVM_X86_HOOKS_H */
