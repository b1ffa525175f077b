// SPDX-License-Identifier: GPL-2.0-only
/*
 * The perf events behind a guest's PEBS counters.
 *
 * The CPU reloads a PEBS counter from the guest's DS area, so perf cannot keep
 * its count.  Here its event is only a reservation: it holds a hardware
 * counter, which perf programs and keeps off in the host.  KVM keeps the value,
 * loads it at VM entry and reads it back at the exit.  The event counts as
 * paused throughout, so the common code never asks perf about it.
 *
 * On a vCPU with PEBS, GLOBAL_CTRL too takes effect at VM entry, for all
 * counters.  So neither a sample nor a task switch in the guest calls perf.
 */
#include <linux/kvm_host.h>
#include <linux/perf_event.h>

#include <asm/cpu_device_id.h>

#include "hooks.h"
#include "smm.h"

/* They have PDist and PDIR as Sapphire Rapids does, and KVM's lists end there. */
static const struct x86_cpu_id later_xeons[] = {
	X86_MATCH_VFM(INTEL_EMERALDRAPIDS_X, NULL),
	X86_MATCH_VFM(INTEL_GRANITERAPIDS_X, NULL),
	X86_MATCH_VFM(INTEL_GRANITERAPIDS_D, NULL),
	{}
};

void kvm_pebs_adjust_attr(struct kvm_pmc *pmc, struct perf_event_attr *attr)
{
	attr->config1 = pmc_config1(pmc);
	if (!pmc_is_pebs(pmc))
		return;

	if ((pmc->idx == 0 || pmc->idx == KVM_FIXED_PMC_BASE_IDX) &&
	    x86_match_cpu(later_xeons))
		attr->precise_ip = 3;
	attr->sample_period = S32_MAX;

	/* Spare perf its auto-reload, and a DATA_CFG of its own. */
	attr->wakeup_events = 1;
	if (attr->precise_ip < 2)
		attr->precise_ip = 2;
}

/*
 * The guest's interrupt comes from the status at VM exit instead: perf calls
 * this for one event only, and not at all if the NMI skids past an exit.
 */
void kvm_pebs_overflow(struct perf_event *event, struct perf_sample_data *data,
		       struct pt_regs *regs)
{
	/* Throttled.  As with any other counter, reprogramming lifts that. */
	if (event->hw.interrupts == U64_MAX)
		kvm_pmu_request_counter_reprogram(event->overflow_handler_context);
}

void kvm_pebs_event_created(struct kvm_pmc *pmc)
{
	struct kvm_pebs_counter *counter = pmc_to_pebs(pmc);

	if (!pmc_is_pebs(pmc)) {
		counter->count = (struct pebs_count){};
		return;
	}
	pmc_to_pmu(pmc)->pebs.reserved |= BIT_ULL(pmc->idx);
	pmc_to_pmu(pmc)->pebs.confirmed |= BIT_ULL(pmc->idx);
	pmc->is_paused = true;
	counter->count.loaded = false;
	counter->refused = false;
}

void kvm_pebs_event_released(struct kvm_pmc *pmc)
{
	struct kvm_pebs *pebs = &pmc_to_pmu(pmc)->pebs;

	pebs->reserved &= ~BIT_ULL(pmc->idx);
	pebs->ready &= ~BIT_ULL(pmc->idx);
}

static bool event_is_started(struct perf_event *event)
{
	return event->state == PERF_EVENT_STATE_ACTIVE &&
	       !(event->hw.state & PERF_HES_STOPPED);
}

/* For a counter whose controls are those that its event was made for. */
bool kvm_pebs_keep_reservation(struct kvm_pmc *pmc)
{
	struct perf_event *event = pmc->perf_event;

	/* A VMM may move a vCPU to another thread. */
	if (!pmc_is_pebs(pmc) || !pmc_is_reserved(pmc) ||
	    event->attr.config1 != pmc_config1(pmc) || event->hw.target != current)
		return false;

	if (!event_is_started(event)) {
		perf_event_disable(event);
		perf_event_enable(event);
	}
	pmc_to_pmu(pmc)->pebs.confirmed |= BIT_ULL(pmc->idx);
	return true;
}

/* The event filter is not asked again, since it may have changed meanwhile. */
static bool reprogramming_started(struct kvm_pmc *pmc)
{
	if (pmc_is_reserved(pmc))
		return pmc_to_pmu(pmc)->pebs.confirmed & BIT_ULL(pmc->idx);

	return pmc->perf_event && !pmc->is_paused;
}

/* Reservations that are not in use make way for events that are. */
static void make_room_for(struct kvm_pmu *pmu, u64 unscheduled)
{
	u64 idle = pmu->pebs.reserved & ~pmu->pebs.ready;
	struct kvm_pmc *pmc;

	if (!idle)
		return;

	while ((pmc = kvm_next_pmc(pmu, &idle)))
		pmc_release_perf_event(pmc);
	while ((pmc = kvm_next_pmc(pmu, &unscheduled)))
		perf_event_enable(pmc->perf_event);
}

static void note_ready_counters(struct kvm_pmu *pmu, u64 counters)
{
	u64 unscheduled = 0;
	struct kvm_pmc *pmc;

	counters &= ~pmu->global_ctrl_rsvd;
	pmu->pebs.ready &= ~counters;
	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		if (!reprogramming_started(pmc))
			continue;

		pmu->pebs.ready |= BIT_ULL(pmc->idx);
		pmu->pebs.used |= BIT_ULL(pmc->idx);
		if (pmc->perf_event->state == PERF_EVENT_STATE_ERROR)
			unscheduled |= BIT_ULL(pmc->idx);
	}
	pmu->pebs.confirmed = 0;
	if (unscheduled)
		make_room_for(pmu, unscheduled);
}

void kvm_pebs_reprogrammed(struct kvm_pmu *pmu, u64 counters)
{
	if (pmu->pebs.has.pebs)
		note_ready_counters(pmu, counters);
	kvm_pmu_review(pmu);
}

/* The counters that need more than their bit in @global_ctrl. */
u64 kvm_pebs_counters_to_start(struct kvm_pmu *pmu, u64 global_ctrl)
{
	u64 enabled = global_ctrl & pmu->pebs.programmed, start = 0;
	struct kvm_pmc *pmc;

	pmu->pebs.used |= enabled;
	while ((pmc = kvm_next_pmc(pmu, &enabled))) {
		if (!(pmu->pebs.ready & BIT_ULL(pmc->idx)) ||
		    !event_is_started(pmc->perf_event))
			start |= BIT_ULL(pmc->idx);
	}
	return start;
}

void kvm_pebs_counter_written(struct kvm_pmc *pmc, u64 value)
{
	if (pmc->idx == INTEL_PMC_IDX_FIXED_SLOTS)
		pmc_to_pmu(pmc)->pebs.topdown.slots = value & pmc_bitmask(pmc);
	if (pebs_count_write(&pmc_to_pebs(pmc)->count))
		pmc->vcpu->stat.pebs_record_lost++;
}

/* Returns false if the event counts, and the count is perf's to keep. */
bool kvm_pebs_emulate_event(struct kvm_pmc *pmc)
{
	if (pmc_is_frozen(pmc))
		return true;
	if (!pmc_is_pebs(pmc) || (pmc->perf_event && !pmc->is_paused))
		return false;
	if (is_smm(pmc->vcpu))
		return true;

	pmc->counter = pebs_count_emulate(&pmc_to_pebs(pmc)->count,
					  pmc->counter, pmc_bitmask(pmc));
	if (pmc_to_pebs(pmc)->count.owed)
		pmc_to_pmu(pmc)->pebs.may_owe |= BIT_ULL(pmc->idx);
	return true;
}

/* Enabled or not: Linux clears PEBS_ENABLE for a moment whenever it changes an event. */
static u64 counters_with_pebs(struct kvm_pmu *pmu)
{
	return ~(pmu->pebs_enable_rsvd | pmu->global_ctrl_rsvd);
}

int kvm_pebs_get_owed(struct kvm_pmu *pmu, struct msr_data *msr)
{
	u64 counters = counters_with_pebs(pmu);
	struct kvm_pmc *pmc;

	if (!msr->host_initiated)
		return 1;

	msr->data = KVM_PEBS_OWED_VALID;
	while ((pmc = kvm_next_pmc(pmu, &counters)))
		if (pmc_to_pebs(pmc)->count.owed)
			msr->data |= BIT_ULL(pmc->idx);
	return 0;
}
EXPORT_SYMBOL_FOR_KVM_INTERNAL(kvm_pebs_get_owed);

/*
 * Userspace writes this when it restores a vCPU, and after the other registers,
 * since writing a counter disarms it.
 */
int kvm_pebs_set_owed(struct kvm_pmu *pmu, struct msr_data *msr)
{
	u64 counters = counters_with_pebs(pmu);
	struct kvm_pmc *pmc;

	if (!msr->host_initiated ||
	    (msr->data & ~(counters | KVM_PEBS_OWED_VALID)))
		return 1;

	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		struct pebs_count *count = &pmc_to_pebs(pmc)->count;

		*count = (struct pebs_count){
			.hardware = count->hardware,
			.owed = msr->data & BIT_ULL(pmc->idx),
		};
	}
	pmu->pebs.may_owe = msr->data & ~KVM_PEBS_OWED_VALID;
	kvm_pebs_settle_data_cfg(pmu);
	return 0;
}
EXPORT_SYMBOL_FOR_KVM_INTERNAL(kvm_pebs_set_owed);
