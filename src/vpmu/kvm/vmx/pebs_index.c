// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives a guest's PEBS event the hardware counter with the guest's own index.
 *
 * A record names the hardware counter, and is reloaded from that counter's
 * slot, so no other will do.  Perf has no call to ask for one.  But
 * x86_schedule_events() keeps every event on the counter in its hw.idx, if
 * the constraints allow all of them.  So the event, and whichever holds its
 * counter, are taken off the PMU and added again with other indexes, as in a
 * rotation.  Perf checks the result, and falls back to an assignment of its
 * own.  An event that moves, such as the NMI watchdog's, goes on counting.
 *
 * Interrupts are off, so the events that are active on this CPU stay so.
 */
#include <linux/kvm_host.h>
#include <linux/perf_event.h>

#include "pebs.h"

/* Each refusal lets perf shuffle all events, so there must be an end. */
#define MAX_MOVES	24

struct counter_users {
	u64 used;
	struct perf_event *holder;	/* of the wanted counter */
};

struct move {
	struct perf_event *event;
	int from, to, flags;
};

static void note_user(struct counter_users *users, struct perf_event *event,
		      struct kvm_pmc *pmc)
{
	/* A group can have software events in it. */
	if (event->pmu != pmc->perf_event->pmu || !perf_event_is_here(event))
		return;

	users->used |= BIT_ULL(event->hw.idx);
	if (event->hw.idx == pmc->idx)
		users->holder = event;
}

static struct counter_users find_users(struct kvm_pmc *pmc)
{
	struct perf_event_pmu_context *task = pmc->perf_event->pmu_ctx;
	struct perf_cpu_pmu_context *cpu = perf_this_cpu_context(task->pmu);
	struct list_head *const lists[] = {
		&cpu->epc.pinned_active, &cpu->epc.flexible_active,
		&task->pinned_active, &task->flexible_active,
	};
	struct perf_event *leader, *sibling;
	struct counter_users users = {};
	int i;

	for (i = 0; i < ARRAY_SIZE(lists); i++) {
		list_for_each_entry(leader, lists[i], active_list) {
			note_user(&users, leader, pmc);
			for_each_sibling_event(sibling, leader)
				note_user(&users, sibling, pmc);
		}
	}
	return users;
}

/* Adds all of the events, or none. */
static bool add_events(struct pmu *pmu, struct move *moves, int nr, bool back)
{
	int i;

	for (i = 0; i < nr; i++) {
		struct perf_event *event = moves[i].event;

		event->hw.idx = back ? moves[i].from : moves[i].to;
		/* Or perf would take the counter for programmed already. */
		event->hw.last_cpu = -1;
		if (pmu->add(event, moves[i].flags)) {
			while (i--)
				pmu->del(moves[i].event, 0);
			return false;
		}
	}
	return true;
}

static void move_events(struct move *moves, int nr)
{
	struct pmu *pmu = moves->event->pmu;
	int i;

	pmu->pmu_disable(pmu);
	for (i = 0; i < nr; i++) {
		struct hw_perf_event *hw = &moves[i].event->hw;

		/* A throttled event stays stopped. */
		moves[i].flags = hw->state & PERF_HES_STOPPED ? 0 : PERF_EF_START;
		moves[i].from = hw->idx;
		pmu->del(moves[i].event, 0);
	}

	/* The old assignment was valid, so perf takes it as it is. */
	if (!add_events(pmu, moves, nr, false))
		WARN_ON_ONCE(!add_events(pmu, moves, nr, true));
	pmu->pmu_enable(pmu);
}

/* @tried has the counters that perf would not put the holder on. */
static bool try_to_move(struct kvm_pmc *pmc, u64 *tried)
{
	struct counter_users users = find_users(pmc);
	struct move moves[] = {
		{ .event = pmc->perf_event, .to = pmc->idx },
		{ .event = users.holder },
	};
	u64 candidates;

	if (!users.holder) {
		move_events(moves, 1);
		return pmc_has_own_index(pmc);
	}

	candidates = ~users.used | BIT_ULL(pmc->perf_event->hw.idx);
	candidates &= GENMASK_ULL(kvm_pmu_cap.num_counters_gp - 1, 0) & ~*tried;
	if (!candidates)
		return false;

	moves[1].to = pebs_pick_counter(candidates, pmc_to_pmu(pmc)->pebs.reserved,
					pmc->idx);
	*tried |= BIT_ULL(moves[1].to);
	move_events(moves, 2);
	return true;
}

/* The events of all @counters must be active on this CPU. */
void vmx_pebs_move_to_own_index(struct kvm_pmu *pmu, u64 counters)
{
	u64 left = counters, tried;
	int moves = MAX_MOVES;
	struct kvm_pmc *pmc;

	lockdep_assert_irqs_disabled();

	while (moves > 0 && (pmc = kvm_next_pmc(pmu, &left))) {
		if (pmc_has_own_index(pmc))
			continue;

		tried = 0;
		do {
			moves--;
			if (!try_to_move(pmc, &tried)) {
				counters &= ~BIT_ULL(pmc->idx);
				break;
			}
		} while (!pmc_has_own_index(pmc));

		/* Those that were in place may have been moved. */
		left = counters;
	}
}
