/* SPDX-License-Identifier: GPL-2.0-only */
/* What the common PMU code does for a counter that has PEBS enabled. */
#ifndef __KVM_X86_PEBS_H
#define __KVM_X86_PEBS_H

#include "x86.h"
#include "pebs_rules.h"
#include "pmu.h"

static inline bool pmc_is_pebs(struct kvm_pmc *pmc)
{
	return pmc_to_pmu(pmc)->pebs_enable & BIT_ULL(pmc->idx);
}

static inline void kvm_pebs_note_value(struct kvm_pmc *pmc, u64 value)
{
	__assign_bit(pmc->idx, pmc_to_pmu(pmc)->counting_down,
		     pebs_counts_down(value, pmc_bitmask(pmc)));
}

static inline void kvm_pebs_counter_written(struct kvm_pmc *pmc, u64 value)
{
	u64 mask = pmc_bitmask(pmc);

	kvm_pebs_note_value(pmc, value);

	/* Perf may refuse so short a period for an event that is running. */
	value &= mask;
	if (pmc_is_pebs(pmc) &&
	    pebs_keep_distance(value, mask, PEBS_PDIST_MIN_PERIOD) != value)
		kvm_pmu_request_counter_reprogram(pmc);
}

static inline void kvm_pebs_counter_paused(struct kvm_pmc *pmc)
{
	struct kvm_pmu *pmu = pmc_to_pmu(pmc);
	bool interrupted = pmu->global_status & GLOBAL_STATUS_BUFFER_OVF;

	if (pmc_is_pebs(pmc))
		pmc->counter = pebs_rearm(pmc->counter, pmc_bitmask(pmc),
					  test_bit(pmc->idx, pmu->counting_down),
					  interrupted);
	kvm_pebs_note_value(pmc, pmc->counter);
}

/* The load-latency threshold, which perf takes in config1. */
static inline u64 kvm_pebs_config1(struct kvm_pmc *pmc)
{
	if (pmc_is_pebs(pmc) && pebs_is_latency_event(pmc->eventsel))
		return pmc_to_pmu(pmc)->pebs_latency;
	return 0;
}

#endif /* __KVM_X86_PEBS_H */
