/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The decisions behind guest PEBS, as pure functions.  They use nothing of
 * the kernel's, so that they can be tested in user space.
 *
 * Counters are given as masks in the layout of IA32_PERF_GLOBAL_CTRL.
 */
#ifndef __KVM_X86_PEBS_RULES_H
#define __KVM_X86_PEBS_RULES_H

#include <linux/types.h>

/*
 * The memory, GPR and XMM groups, which hold guest state only.  The LBR group
 * holds whatever branches were last recorded on the CPU, so the host's
 * (CVE-2024-26992).  Groups that come later are unsafe until shown otherwise.
 */
#define PEBS_SAFE_GROUPS	0x7ULL

#define PEBS_LATENCY_BITS	0xffffULL

/* The shortest period of the Precise Distribution facility. */
#define PEBS_PDIST_MIN_PERIOD	128

static inline bool pebs_is_latency_event(__u64 eventsel)
{
	return (eventsel & 0xffff) == 0x01cd;
}

static inline bool pebs_gp_is_adaptive(__u64 eventsel)
{
	return eventsel >> 34 & 1;
}

static inline bool pebs_fixed_is_adaptive(__u64 fixed_ctrl, unsigned int index)
{
	return fixed_ctrl >> (32 + 4 * index) & 1;
}

struct pebs_plan {
	__u64 data_cfg;		/* what the hardware gets */
	__u64 mixed;		/* counters to withhold, by cause */
	__u64 filtered;
};

/*
 * Host perf marks every PEBS counter adaptive, so all of a guest's records
 * have the groups that are in DATA_CFG.  A record of another size than the
 * guest asked for would derail its walk of the buffer, so a counter that
 * cannot get the right size is withheld.
 *
 * Latencies and data sources tell of cache events that a PMU event filter may
 * deny, so under a filter no record gets any group.
 */
static inline struct pebs_plan pebs_plan_entry(__u64 active, __u64 adaptive,
					       __u64 guest_data_cfg,
					       bool has_filter)
{
	struct pebs_plan plan = { 0 };
	__u64 groups = guest_data_cfg & PEBS_SAFE_GROUPS;

	if (!groups || !(active & adaptive))
		return plan;

	if (has_filter) {
		plan.filtered = active & adaptive;
	} else {
		plan.data_cfg = groups;
		plan.mixed = active & ~adaptive;
	}
	return plan;
}

enum pebs_loss {
	PEBS_RUNS,
	PEBS_FILTERED,
	PEBS_MIXED_FORMATS,
	PEBS_NO_EVENT,
	PEBS_NOT_SCHEDULED,
	PEBS_CROSS_MAPPED,
	PEBS_HOST_IN_USE,
};

/* A PEBS counter that the guest has enabled, at VM entry. */
struct pebs_counter {
	bool filtered, mixed;
	bool has_event, scheduled, same_index;
	bool enabled_by_perf;
};

static inline enum pebs_loss pebs_classify(struct pebs_counter counter)
{
	if (counter.filtered)
		return PEBS_FILTERED;
	if (counter.mixed)
		return PEBS_MIXED_FORMATS;
	if (!counter.has_event)
		return PEBS_NO_EVENT;
	if (!counter.scheduled)
		return PEBS_NOT_SCHEDULED;
	if (!counter.same_index)
		return PEBS_CROSS_MAPPED;

	/* The only reason that intel_guest_get_msrs() has left. */
	return counter.enabled_by_perf ? PEBS_RUNS : PEBS_HOST_IN_USE;
}

/* Whether @counter is in the upper half of its range, heading for overflow. */
static inline bool pebs_counts_down(__u64 counter, __u64 mask)
{
	return (counter & mask) > mask / 2;
}

/*
 * Writing a record reloads the counter, or else interrupts.  A counter that
 * has passed zero with neither still owes its record: it was stopped while
 * armed, or an emulated instruction wrapped it.  From there it would need a
 * full turn to overflow again, so it is put one event before.
 */
static inline __u64 pebs_rearm(__u64 counter, __u64 mask,
			       bool was_counting_down, bool interrupted)
{
	if (was_counting_down && !interrupted &&
	    !pebs_counts_down(counter, mask))
		return mask;
	return counter;
}

/* Moves @counter back to be at least @min_period events from overflow. */
static inline __u64 pebs_keep_distance(__u64 counter, __u64 mask,
				       __u64 min_period)
{
	__u64 latest = -min_period & mask;

	return counter > latest ? latest : counter;
}

#endif /* __KVM_X86_PEBS_RULES_H */
