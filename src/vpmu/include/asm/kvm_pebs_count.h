/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One PEBS counter between VM entries, as pure functions.  They use nothing
 * of the kernel's, so that they can be tested in user space.
 *
 * An overflow arms a counter and sets its status bit.  The next event writes
 * the record, which reloads the counter and clears the bit.  In between, the
 * record is owed.  Being armed is in no register, and does not survive a write
 * to the counter.  So the hardware is left alone for as long as nothing else
 * has used it, and is otherwise put one event before another overflow.  The
 * guest's value is kept apart from that, and never moves backwards.
 */
#ifndef _ASM_X86_KVM_PEBS_COUNT_H
#define _ASM_X86_KVM_PEBS_COUNT_H

#include <linux/types.h>

/* A record that is more events late than this has cost the guest others. */
#define PEBS_LATE_LIMIT	128

struct pebs_count {
	__u64 hardware;	/* what the hardware counter last held */
	bool loaded;	/* that value stands for the guest's, armed if owed */
	bool owed;	/* the counter has overflowed, and has not recorded */
	bool overdue;	/* on bare metal it would have by now */
};

enum pebs_exit {
	PEBS_EXIT_OTHER,
	PEBS_EXIT_INTERRUPT,
	PEBS_EXIT_EPT_VIOLATION,
};

/* Whether the hardware counter, now at @found, must be set to ->hardware. */
static inline bool pebs_count_enter(struct pebs_count *count, __u64 value,
				    __u64 found, __u64 mask)
{
	if (count->loaded && found == count->hardware)
		return false;

	count->hardware = count->owed ? mask : value;
	count->loaded = true;
	return true;
}

/*
 * Returns the guest's new value.  @overflow is the counter's status bit at the
 * VM exit.  It was set at the entry if a record was owed.
 */
static inline __u64 pebs_count_exit(struct pebs_count *count, __u64 value,
				    __u64 found, __u64 mask, bool overflow,
				    enum pebs_exit exit)
{
	__u64 events = (found - count->hardware) & mask;
	bool was_owed = count->owed;

	count->hardware = found;
	count->owed = overflow && (found <= mask / 2 || (was_owed && !events));
	if (!count->owed) {
		count->overdue = false;
		return found;
	}

	if (exit == PEBS_EXIT_EPT_VIOLATION) {
		/* The CPU tries the record again by itself. */
		count->overdue = true;
	} else {
		count->overdue |= was_owed && events;

		/*
		 * The host's interrupt handlers may clear PEBS_ENABLE for a
		 * moment.  A counter that has run on has been disarmed so.
		 */
		if (exit == PEBS_EXIT_INTERRUPT || (events && found))
			count->loaded = false;
	}
	return was_owed ? (value + events) & mask : found;
}

/* An event that KVM emulated.  Returns the guest's new value. */
static inline __u64 pebs_count_emulate(struct pebs_count *count, __u64 value,
				       __u64 mask)
{
	value = (value + 1) & mask;
	if (!count->owed)
		count->loaded = false;
	if (count->owed || !value) {
		count->owed = true;
		count->overdue = true;
	}
	return value;
}

/* The guest has written the counter.  Returns whether that lost a record. */
static inline bool pebs_count_write(struct pebs_count *count)
{
	bool lost = count->overdue;

	*count = (struct pebs_count){ .hardware = count->hardware };
	return lost;
}

#endif /* _ASM_X86_KVM_PEBS_COUNT_H */
