/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ASM_X86_KVM_PEBS_H
#define _ASM_X86_KVM_PEBS_H

#include <linux/timer.h>

#include <asm/kvm_extra_regs.h>
#include <asm/kvm_pebs_abi.h>
#include <asm/kvm_pebs_count.h>
#include <asm/kvm_topdown.h>

#ifndef KVM_MAX_NR_GP_COUNTERS
#define KVM_MAX_NR_GP_COUNTERS		KVM_INTEL_PMC_MAX_GENERIC
#define KVM_MAX_NR_FIXED_COUNTERS	KVM_PMC_MAX_FIXED
#endif

/* The slots counter comes on top of those that every vCPU may have. */
#define KVM_SLOTS_COUNTER	KVM_MAX_NR_FIXED_COUNTERS
#define KVM_PEBS_NR_COUNTERS	(KVM_MAX_NR_GP_COUNTERS + KVM_SLOTS_COUNTER + 1)

/* For struct kvm_vcpu_stat, and for the table that describes it. */
#define KVM_PEBS_STAT_FIELD(name, code)	u64 name;
#define KVM_PEBS_STAT_DESC(name, code)	STATS_DESC_COUNTER(VCPU, name),

/* What a vCPU has taken.  It outlives a reset. */
struct kvm_pmu_features {
	/* With PEBS, its counters are switched at VM entry. */
	bool pebs;
	/* Adaptive PEBS brings version 5 of the PMU. */
	bool version_5;
	/* Architectural PEBS brings version 6 too. */
	bool arch_pebs;
	bool arch_lbr;
	bool topdown;
	bool output_to_pt;
	/* Any of them or PT, on the mediated PMU. */
	bool mediated;
	u8 extra_regs;	/* a bit for each enum extra_msr */
	enum extra_core core;
};

/* Masks of counters have the layout of IA32_PERF_GLOBAL_CTRL. */
struct kvm_pebs {
	struct kvm_pmu_features has;

	/* The guest's registers.  Perf reads another DATA_CFG, the hardware's. */
	u64 data_cfg;
	u64 latency;
	/* The bits of PEBS_ENABLE that are no counter's. */
	u64 output;
	u64 extra_regs[NR_EXTRA_REGS];
	struct topdown topdown;
	/* Bits that the guest has set in DEBUGCTL, and the hardware lacks. */
	u64 debugctl;

	/* Of architectural PEBS.  pebs_enable then has the counters whose CFG_C enables it. */
	u64 base;
	u64 index;
	/* Counters whose CFG_C asks for the LBRs. */
	u64 with_branches;

	/* The copy of DATA_CFG in the guest's kernel, which outlives a reset. */
	u64 cached_data_cfg;
	/* There has been a reset or an INIT since the guest last knew DATA_CFG. */
	bool restarted;

	/* Counters that their own controls enable, whatever GLOBAL_CTRL says. */
	u64 programmed;
	/* Counters whose event takes an extra register. */
	u64 with_extra_reg;
	/* For the mediated PMU: at least those that owe a record. */
	u64 may_owe;
	/* Counters whose perf event only holds a hardware counter for them. */
	u64 reserved;
	/* Counters whose perf event matches their controls and the filter. */
	u64 ready;
	/* Reserved ones that the reprogramming now under way has found fit. */
	u64 confirmed;
	/* The reserved ones that are in the hardware, between entry and exit. */
	u64 running;
	/* GLOBAL_CTRL was 0 at the last entry, and interrupts are still off. */
	bool entered_stopped;
	/* The hardware measures the metrics, and perf's slots are put aside. */
	bool topdown_loaded;
	u64 perf_slots;

	/* Counters that have been enabled since the last review. */
	u64 used;
	struct timer_list review;
	bool review_due;

	struct kvm_pebs_counter {
		struct pebs_count count;
		u64 reload;	/* for output to PT */
		u64 cfg_c;	/* of architectural PEBS */
		/* In jiffies: when perf last failed to give it its counter. */
		unsigned long refused_at;
		bool refused;
	} counters[KVM_PEBS_NR_COUNTERS];
};

#endif /* _ASM_X86_KVM_PEBS_H */
