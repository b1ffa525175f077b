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
 * (CVE-2024-26992) unless the vCPU owns the LBRs.  Groups that come later are
 * unsafe until shown otherwise.
 */
#define PEBS_SAFE_GROUPS	0x7ULL
#define PEBS_LBR_GROUP		0x8ULL
#define PEBS_LBR_DEPTH		0x1f000000ULL

#define PEBS_LATENCY_BITS	0xffffULL

/* Of the large cores, and of the small ones. */
static inline bool pebs_is_latency_event(__u64 eventsel)
{
	return (eventsel & 0xffff) == 0x01cd || (eventsel & 0xffff) == 0x05d0;
}

/* Golden Cove's data sources are wrong unless this event runs alongside. */
static inline bool pebs_is_latency_helper(__u64 eventsel)
{
	return (eventsel & 0xffff) == 0x8203;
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
	__u64 without_lbr;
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
					       bool has_filter, bool owns_lbr)
{
	struct pebs_plan plan = { 0 };
	__u64 groups = guest_data_cfg & PEBS_SAFE_GROUPS;

	if (guest_data_cfg & PEBS_LBR_GROUP)
		groups |= guest_data_cfg & (PEBS_LBR_GROUP | PEBS_LBR_DEPTH);

	if (!groups || !(active & adaptive))
		return plan;

	if (has_filter) {
		plan.filtered = active & adaptive;
	} else if ((groups & PEBS_LBR_GROUP) && !owns_lbr) {
		plan.without_lbr = active & adaptive;
	} else {
		plan.data_cfg = groups;
		plan.mixed = active & ~adaptive;
	}
	return plan;
}

enum pebs_loss {
	PEBS_RUNS,
	PEBS_NESTED,
	PEBS_FILTERED,
	PEBS_MIXED_FORMATS,
	PEBS_WITHOUT_LBR,
	PEBS_NO_EVENT,
	PEBS_NOT_SCHEDULED,
	PEBS_CROSS_MAPPED,
	PEBS_HOST_IN_USE,
};

/* A PEBS counter that the guest has enabled, at VM entry. */
struct pebs_counter {
	bool nested, filtered, mixed, without_lbr;
	bool has_event, scheduled, same_index;
	bool enabled_by_perf;
};

static inline enum pebs_loss pebs_classify(struct pebs_counter counter)
{
	if (counter.nested)
		return PEBS_NESTED;
	if (counter.filtered)
		return PEBS_FILTERED;
	if (counter.mixed)
		return PEBS_MIXED_FORMATS;
	if (counter.without_lbr)
		return PEBS_WITHOUT_LBR;
	if (!counter.has_event)
		return PEBS_NO_EVENT;
	if (!counter.scheduled)
		return PEBS_NOT_SCHEDULED;
	if (!counter.same_index)
		return PEBS_CROSS_MAPPED;

	/* The only reason that intel_guest_get_msrs() has left. */
	return counter.enabled_by_perf ? PEBS_RUNS : PEBS_HOST_IN_USE;
}

/*
 * Which of the @candidates to try next for an event that must leave counter
 * @from.  Counters that the guest has @reserved come last.  Many events can
 * use the first four only, so one that is there stays low.  Any other goes
 * high, where guests seldom ask.
 */
static inline int pebs_pick_counter(__u64 candidates, __u64 reserved, int from)
{
	if (candidates & ~reserved)
		candidates &= ~reserved;

	return from < 4 ? __builtin_ctzll(candidates) :
			  63 - __builtin_clzll(candidates);
}

#endif /* __KVM_X86_PEBS_RULES_H */
