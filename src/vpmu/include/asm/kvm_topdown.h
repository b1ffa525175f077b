/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A guest's PERF_METRICS, as pure functions.  They use nothing of the
 * kernel's, so that they can be tested in user space.
 *
 * Each byte of the register is a share of the slots counter, in 255ths.  The
 * hardware measures from one VM entry to the next exit, and the sums are kept
 * here.  Loading the shares back at each entry would round every short run
 * away.
 */
#ifndef _ASM_X86_KVM_TOPDOWN_H
#define _ASM_X86_KVM_TOPDOWN_H

#include <linux/types.h>

#define TOPDOWN_METRICS		8

/* A counter in its upper half is there to overflow, which is perf's business. */
#define TOPDOWN_MAX_SLOTS	0x800000000000ULL

struct topdown {
	__u64 slots;			/* as written, and measured since */
	__u64 sums[TOPDOWN_METRICS];	/* in 255ths of a slot */
};

static inline bool topdown_is_measuring(const struct topdown *topdown)
{
	return topdown->slots < TOPDOWN_MAX_SLOTS;
}

static inline void topdown_add(struct topdown *topdown, __u64 slots, __u64 metrics)
{
	int i;

	topdown->slots += slots;
	for (i = 0; i < TOPDOWN_METRICS; i++, metrics >>= 8)
		topdown->sums[i] += slots * (metrics & 0xff);
}

static inline __u64 topdown_read(const struct topdown *topdown)
{
	__u64 slots = topdown->slots, metrics = 0;
	int i;

	for (i = 0; slots && i < TOPDOWN_METRICS; i++)
		metrics |= ((topdown->sums[i] + slots / 2) / slots & 0xff) << 8 * i;
	return metrics;
}

/* As on bare metal, the slots counter must be written first. */
static inline void topdown_write(struct topdown *topdown, __u64 metrics)
{
	__u64 slots = topdown->slots;

	*topdown = (struct topdown){ 0 };
	topdown_add(topdown, slots, metrics);
}

#endif /* _ASM_X86_KVM_TOPDOWN_H */
