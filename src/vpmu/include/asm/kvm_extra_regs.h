/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events that take a value from an extra register, as pure functions.
 * They use nothing of the kernel's, so that they can be tested in user space.
 * Perf has the same knowledge in intel_*_extra_regs, and does not export it.
 */
#ifndef _ASM_X86_KVM_EXTRA_REGS_H
#define _ASM_X86_KVM_EXTRA_REGS_H

#include <linux/types.h>

enum extra_msr {
	EXTRA_OFFCORE_0,
	EXTRA_OFFCORE_1,
	EXTRA_FRONTEND,
	EXTRA_OFFCORE_2,
	EXTRA_OFFCORE_3,
	NR_EXTRA_REGS,
};

#define MAX_EXTRA_EVENTS	4

enum extra_core {
	EXTRA_SUNNY_COVE,
	EXTRA_GOLDEN_COVE,
	EXTRA_REDWOOD_COVE,
	EXTRA_PANTHER_COVE,
	EXTRA_CRESTMONT,
};

struct extra_reg_rule {
	__u32 msr;			/* 0 if the core lacks the register */
	__u64 bits;
	__u16 events[MAX_EXTRA_EVENTS];	/* unit mask and event select */
};

static inline const struct extra_reg_rule *extra_reg_rule(enum extra_core core,
							  enum extra_msr reg)
{
	static const struct extra_reg_rule rules[][NR_EXTRA_REGS] = {
		[EXTRA_SUNNY_COVE] = {
			{ 0x1a6, 0x3fffffbfff, { 0x01b7 } },
			{ 0x1a7, 0x3fffffbfff, { 0x01bb } },
			{ 0x3f7, 0x7fff17, { 0x01c6 } },
		},
		[EXTRA_GOLDEN_COVE] = {
			{ 0x1a6, 0x3fffffffff, { 0x012a } },
			{ 0x1a7, 0x3fffffffff, { 0x012b } },
			{ 0x3f7, 0x7fff1f, { 0x01c6, 0x40ad, 0x04c2 } },
		},
		[EXTRA_REDWOOD_COVE] = {
			{ 0x1a6, 0x3fffffffff, { 0x012a } },
			{ 0x1a7, 0x3fffffffff, { 0x012b } },
			{ 0x3f7, 0x7fff1f, { 0x02c6, 0x03c6, 0x40ad, 0x04c2 } },
		},
		[EXTRA_PANTHER_COVE] = {
			{ 0x3e0, 0x40ffffff0000ffff, { 0x012a, 0x014f, 0x01d6 } },
			{ 0x3e1, 0x40ffffff0000ffff, { 0x022a, 0x024f, 0x02d6 } },
			{ 0x3f7, 0x7fff1f, { 0x02c6, 0x03c6, 0x40ad, 0x04c2 } },
			{ 0x3e2, 0x40ffffff0000ffff, { 0x042a, 0x044f, 0x04d6 } },
			{ 0x3e3, 0x40ffffff0000ffff, { 0x082a, 0x084f, 0x08d6 } },
		},
		[EXTRA_CRESTMONT] = {
			{ 0x1a6, 0x800ff3ffffffffff, { 0x01b7 } },
			{ 0x1a7, 0x000ff3ffffffffff, { 0x02b7 } },
		},
	};

	return &rules[core][reg];
}

/* Which of the @offered registers the event takes, or NR_EXTRA_REGS. */
static inline enum extra_msr extra_reg_of_event(enum extra_core core,
						unsigned int offered,
						__u64 eventsel)
{
	enum extra_msr reg;
	int i;

	for (reg = 0; offered >> reg; reg++) {
		const __u16 *events = extra_reg_rule(core, reg)->events;

		for (i = 0; i < MAX_EXTRA_EVENTS && events[i]; i++)
			if ((offered >> reg & 1) && events[i] == (eventsel & 0xffff))
				return reg;
	}
	return NR_EXTRA_REGS;
}

#endif /* _ASM_X86_KVM_EXTRA_REGS_H */
