/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __KVM_X86_PEBS_H
#define __KVM_X86_PEBS_H

#include "x86.h"
#include "compat.h"
#include "cpuid.h"
#include "pebs_rules.h"
#include "pmu.h"

#define PEBS_ENABLE_INTERRUPT	BIT_ULL(60)
#define PEBS_ENABLE_TO_PT	BIT_ULL(61)

/* What KVM offers of Intel PT, which is the least that QEMU accepts. */
#define PT_LEAF			0x14
#define PT_OFFER_FEATURES	0xf	/* CR3 and IP filters, CYC, MTC */
#define PT_OFFER_OUTPUTS	0x7	/* tables, and a single range */
#define PT_OFFER_RANGES		2
#define PT_OFFER_MTC_PERIODS	0x249
#define PT_OFFER_THRESHOLDS	0x1fff
#define PT_OFFER_PSB_PERIODS	0x3f
#define PT_LEAF_RANGES		GENMASK(2, 0)
#define PT_LEAF_LINEAR_IPS	BIT(31)

#define PMU_LEAF		0xa
#define TSC_RATIO_LEAF		0x15
#define FREQUENCY_LEAF		0x16
#define ARCH_LBR_LEAF		0x1c
#define GLOBAL_CTRL_SLOTS	BIT_ULL(INTEL_PMC_IDX_FIXED_SLOTS)
#define GLOBAL_CTRL_METRICS	BIT_ULL(48)
#define PERF_CAP_METRICS	BIT_ULL(PERF_CAP_METRICS_IDX)
#define PERF_CAP_ARCH_PEBS	PERF_CAP_PEBS_FORMAT	/* the format with all bits set */
#define EVENTSEL_UMASK2		GENMASK_ULL(47, 40)
#define MSR_GP_CFG_C(n)		(MSR_IA32_PMC_V6_GP0_CFG_C + MSR_IA32_PMC_V6_STEP * (n))
#define MSR_FIXED_CFG_C(n)	(MSR_IA32_PMC_V6_FX0_CFG_C + MSR_IA32_PMC_V6_STEP * (n))
#define FIXED_CTRL_ANYTHREAD	0x4444ULL
#define MSR_X2APIC_LVTPC	(APIC_BASE_MSR + (APIC_LVTPC >> 4))

/* How late a PMI is taken to come at most, when the mediated PMU changes hands. */
#define PMI_WAIT_MICROSECONDS	20

/* What guests can have on this host.  kvm-intel fills it in whenever it loads. */
struct kvm_pebs_caps {
	bool latency;
	bool offcore;
	/* Its registers are the four of Panther Cove. */
	bool offmodule;
	bool frontend;
	bool topdown;
	bool arch_lbr;
	/* Other than by pt_mode. */
	bool pt;
	bool output_to_pt;
	/* The hardware has it, whether or not guests can. */
	bool host_output_to_pt;
	bool arch_pebs;
	/* The groups of CFG_C that guests can have. */
	u64 arch_pebs_groups;
	/* On the mediated PMU, the hardware's counters with architectural PEBS, and with CFG_B. */
	u64 host_arch_pebs;
	u64 host_auto_reload;
	/* Linux does not export apic_read() and apic_eoi(). */
	bool host_x2apic;

	/* Called at each KVM_RUN, on the thread that runs the vCPU. */
	void (*pre_run)(struct kvm_vcpu *vcpu);
};

extern struct kvm_pebs_caps kvm_pebs_caps;

/* guest_cpuid_has() and guest_cpu_cap_has() each serve only one of the series. */
static inline bool guest_cpuid_has_pt(struct kvm_vcpu *vcpu)
{
	struct kvm_cpuid_entry2 *entry = kvm_find_cpuid_entry_index(vcpu, 7, 0);

	return entry && cpuid_entry_has(entry, X86_FEATURE_INTEL_PT);
}

static inline bool kvm_pmu_has_filter(struct kvm_pmu *pmu)
{
	return rcu_access_pointer(pmu_to_vcpu(pmu)->kvm->arch.pmu_event_filter);
}

/* The metrics tell of events that a filter may deny. */
static inline u64 kvm_topdown_metrics(struct kvm_pmu *pmu)
{
	return kvm_pmu_has_filter(pmu) ? 0 : topdown_read(&pmu->pebs.topdown);
}

static inline enum extra_msr pmc_extra_reg(struct kvm_pmc *pmc)
{
	struct kvm_pmu_features *has = &pmc_to_pmu(pmc)->pebs.has;

	return extra_reg_of_event(has->core, has->extra_regs, pmc->eventsel);
}

static inline bool pmc_has_extra_reg(struct kvm_pmc *pmc)
{
	return pmc_to_pmu(pmc)->pebs.with_extra_reg & BIT_ULL(pmc->idx);
}

/* A PMU event filter sees neither an extra register nor the second unit mask. */
static inline bool pmc_evades_filter(struct kvm_pmc *pmc)
{
	return pmc_has_extra_reg(pmc) ||
	       (pmc_to_pmu(pmc)->pebs.has.arch_pebs && (pmc->eventsel & EVENTSEL_UMASK2));
}

static inline bool pmc_is_pebs(struct kvm_pmc *pmc)
{
	return pmc_to_pmu(pmc)->pebs_enable & BIT_ULL(pmc->idx);
}

static inline bool pmc_is_reserved(struct kvm_pmc *pmc)
{
	return pmc_to_pmu(pmc)->pebs.reserved & BIT_ULL(pmc->idx);
}

/* Perf checks this value, and owns the register that it goes to. */
static inline u64 pmc_config1(struct kvm_pmc *pmc)
{
	struct kvm_pebs *pebs = &pmc_to_pmu(pmc)->pebs;

	if (pmc_has_extra_reg(pmc))
		return pebs->extra_regs[pmc_extra_reg(pmc)];

	return pmc_is_pebs(pmc) && pebs_is_latency_event(pmc->eventsel) ?
	       pebs->latency : 0;
}

static inline u64 pmc_hardware_mask(void)
{
	return BIT_ULL(kvm_pmu_cap.bit_width_gp) - 1;
}

static inline u8 pmc_fixed_ctrl(struct kvm_pmc *pmc)
{
	return fixed_ctrl_field(pmc_to_pmu(pmc)->fixed_ctr_ctrl,
				pmc->idx - KVM_FIXED_PMC_BASE_IDX);
}

static inline bool pmc_is_adaptive(struct kvm_pmc *pmc)
{
	if (pmc_is_gp(pmc))
		return pebs_gp_is_adaptive(pmc->eventsel);

	return pebs_fixed_is_adaptive(pmc_to_pmu(pmc)->fixed_ctr_ctrl,
				      pmc->idx - KVM_FIXED_PMC_BASE_IDX);
}

static inline bool pmc_interrupts(struct kvm_pmc *pmc)
{
	return pmc_is_gp(pmc) ? pmc->eventsel & ARCH_PERFMON_EVENTSEL_INT :
				pmc_fixed_ctrl(pmc) & INTEL_FIXED_0_ENABLE_PMI;
}

static inline bool pmc_is_frozen(struct kvm_pmc *pmc)
{
	return pmc_to_pmu(pmc)->global_status & GLOBAL_STATUS_COUNTERS_FROZEN;
}

/* Its place in an array of KVM_PEBS_NR_COUNTERS. */
static inline int pmc_ordinal(struct kvm_pmc *pmc)
{
	return pmc_is_gp(pmc) ? pmc->idx :
	       pmc->idx + KVM_MAX_NR_GP_COUNTERS - KVM_FIXED_PMC_BASE_IDX;
}

static inline struct kvm_pebs_counter *pmc_to_pebs(struct kvm_pmc *pmc)
{
	return &pmc_to_pmu(pmc)->pebs.counters[pmc_ordinal(pmc)];
}

/*
 * Takes the lowest counter out of @mask, which must have valid ones only.  In
 * the hot paths this is much cheaper than kvm_for_each_pmc().
 */
static inline struct kvm_pmc *kvm_next_pmc(struct kvm_pmu *pmu, u64 *mask)
{
	int i;

	if (!*mask)
		return NULL;

	i = __ffs64(*mask);
	*mask &= *mask - 1;
	return kvm_pmc_idx_to_pmc(pmu, i);
}

static inline bool kvm_pebs_records_branches(struct kvm_pmu *pmu)
{
	return (pmu->pebs_enable && (pmu->pebs.data_cfg & PEBS_LBR_GROUP)) ||
	       (pmu->pebs.with_branches & pmu->pebs.programmed);
}

/* Those of CFG_C that the vCPU may ask for. */
static inline u64 kvm_arch_pebs_groups(struct kvm_pmu *pmu)
{
	return kvm_pebs_caps.arch_pebs_groups & ~(pmu->pebs.has.arch_lbr ? 0 : ARCH_PEBS_LBR);
}

/* Whether the guest expects groups in its records that it has not set up again. */
static inline bool kvm_pebs_format_is_stale(struct kvm_pmu *pmu)
{
	return READ_ONCE(pmu->pebs.cached_data_cfg) && pmu->pebs.restarted;
}

/*
 * A guest changes a counter's controls while it is off in GLOBAL_CTRL, and
 * mostly changes them back.  A reservation can wait until it is on again.
 */
static inline void kvm_pebs_controls_changed(struct kvm_pmu *pmu, u64 counters)
{
	u64 later = 0;

	if (kvm_pmu_has_perf_global_ctrl(pmu))
		later = counters & pmu->pebs.reserved & ~pmu->global_ctrl;

	pmu->pebs.ready &= ~later;
	kvm_pmu_request_counters_reprogram(pmu, counters & ~later);
}

static inline void kvm_pebs_note_enable(struct kvm_pmc *pmc)
{
	struct kvm_pmu *pmu = pmc_to_pmu(pmc);

	kvm_pmu_recalc_pmc_emulation(pmu, pmc);
	__assign_bit(pmc->idx, (unsigned long *)&pmu->pebs.programmed,
		     pmc_is_locally_enabled(pmc));
}

static inline void kvm_pebs_event_changed(struct kvm_pmc *pmc)
{
	struct kvm_pmu *pmu = pmc_to_pmu(pmc);

#ifndef LACKS_eventsel_hw
	pmc->eventsel_hw &= ~ARCH_PERFMON_EVENTSEL_ANY;
	pmu->fixed_ctr_ctrl_hw &= ~FIXED_CTRL_ANYTHREAD;
#endif
	kvm_pebs_note_enable(pmc);
	if (pmu->pebs.has.extra_regs)
		__assign_bit(pmc->idx, (unsigned long *)&pmu->pebs.with_extra_reg,
			     pmc_extra_reg(pmc) != NR_EXTRA_REGS);
	kvm_pebs_controls_changed(pmu, BIT_ULL(pmc->idx));
}

/* From pmu.c. */
void pmc_release_perf_event(struct kvm_pmc *pmc);
void kvm_pmu_reset(struct kvm_vcpu *vcpu);

u64 kvm_pebs_counters_to_start(struct kvm_pmu *pmu, u64 global_ctrl);
int kvm_pebs_get_owed(struct kvm_pmu *pmu, struct msr_data *msr);
int kvm_pebs_set_owed(struct kvm_pmu *pmu, struct msr_data *msr);

void kvm_pebs_set_data_cfg(struct kvm_pmu *pmu, struct msr_data *msr);
void kvm_pebs_settle_data_cfg(struct kvm_pmu *pmu);
void kvm_pebs_ds_area_written(struct kvm_vcpu *vcpu, bool host_initiated);
void kvm_pebs_enumerated(struct kvm_vcpu *vcpu);

void kvm_pmu_schedule_review(struct kvm_pmu *pmu);
void kvm_pmu_cancel_review(struct kvm_pmu *pmu);
void kvm_pmu_review(struct kvm_pmu *pmu);

void kvm_pmu_v5_adjust_cpuid(struct kvm_vcpu *vcpu, u32 *eax, u32 *ecx, u32 *edx);
void kvm_arch_lbr_adjust_cpuid(u32 function, u32 index, u32 *eax, u32 *ebx,
			       u32 *ecx, u32 *edx);
void kvm_arch_pebs_adjust_cpuid(struct kvm_vcpu *vcpu, u32 function, u32 index,
				u32 *eax, u32 *ebx, u32 *ecx, u32 *edx);
void kvm_pt_adjust_cpuid(struct kvm_vcpu *vcpu, u32 index, u32 *eax, u32 *ecx);
void kvm_pt_adjust_clock_cpuid(struct kvm_vcpu *vcpu, u32 function, u32 *eax,
			       u32 *ebx, u32 *ecx, u32 *edx);

fastpath_t kvm_pebs_fastpath_wrmsr(struct kvm_vcpu *vcpu);
fastpath_t kvm_pebs_fastpath_rdmsr(struct kvm_vcpu *vcpu);
fastpath_t kvm_pebs_fastpath_rdpmc(struct kvm_vcpu *vcpu);

#endif /* __KVM_X86_PEBS_H */
