/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ASM_X86_KVM_PEBS_H
#define _ASM_X86_KVM_PEBS_H

#include <asm/kvm_pebs_count.h>

/* Masks of counters have the layout of IA32_PERF_GLOBAL_CTRL. */
struct kvm_pebs {
	/* The vCPU has PEBS, and its counters are switched at VM entry. */
	bool offered;
	/* It has adaptive PEBS too, and with that version 5 of the PMU. */
	bool version_5;

	/* The guest's registers.  Perf reads another DATA_CFG, the hardware's. */
	u64 data_cfg;
	u64 latency;
	/* Bits that the guest has set in DEBUGCTL, and the hardware lacks. */
	u64 debugctl;

	/* Counters that their own controls enable, whatever GLOBAL_CTRL says. */
	u64 programmed;
	/* Counters whose perf event only holds a hardware counter for them. */
	u64 reserved;
	/* Counters whose perf event matches their controls and the filter. */
	u64 ready;
	/* The reserved ones that are in the hardware, between entry and exit. */
	u64 running;
	/* GLOBAL_CTRL was 0 at the last entry, and interrupts are still off. */
	bool entered_stopped;

	struct kvm_pebs_counter {
		struct pebs_count count;
		/* In jiffies: when perf last failed to give it its counter. */
		unsigned long refused_at;
		bool refused;
	} counters[KVM_MAX_NR_GP_COUNTERS + KVM_MAX_NR_FIXED_COUNTERS];
};

#endif /* _ASM_X86_KVM_PEBS_H */
