// SPDX-License-Identifier: GPL-2.0-only
/*
 * The counters of a vCPU with PEBS at VM entry and exit, with interrupts off.
 *
 * The guest's PEBS_DATA_CFG is only ever stored.  What the hardware gets, and
 * which counters run, is worked out from the whole of the PMU's state before
 * each entry.  So it does not matter in what order a guest or its VMM writes
 * the registers, or when a filter is set.
 */
#include <linux/kvm_host.h>
#include <linux/perf_event.h>

#include "lbr.h"
#include "pebs.h"
#include "smm.h"
#include "vmx.h"

/* How long to wait before perf is asked again for a counter that it refused. */
#define RETRY_JIFFIES	(HZ / 50)

/* Those of @counters that have the hardware counter with their own index. */
static u64 counters_in_place(struct kvm_pmu *pmu, u64 counters)
{
	struct kvm_pmc *pmc;
	u64 in_place = 0;

	while ((pmc = kvm_next_pmc(pmu, &counters)))
		if (pmc_is_reserved(pmc) && pmc_is_scheduled(pmc) &&
		    pmc_has_own_index(pmc))
			in_place |= BIT_ULL(pmc->idx);
	return in_place;
}

static void note_refusals(struct kvm_pmu *pmu, u64 counters)
{
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		pmc_to_pebs(pmc)->refused = true;
		pmc_to_pebs(pmc)->refused_at = jiffies;
	}
}

/* Tries to put the @missing ones of @wanted in place.  Returns those that are. */
static noinline u64 obtain_counters(struct kvm_pmu *pmu, u64 wanted, u64 missing)
{
	u64 tried = 0, to_move = wanted & ~missing, in_place;
	struct kvm_pebs_counter *counter;
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &missing))) {
		counter = pmc_to_pebs(pmc);
		if (!pmc_ready_event(pmc) ||
		    (counter->refused && jiffies - counter->refused_at < RETRY_JIFFIES))
			continue;

		tried |= BIT_ULL(pmc->idx);
		if (pmc_is_scheduled(pmc))
			to_move |= BIT_ULL(pmc->idx);
		else	/* That sleeps, so it is done after the next exit. */
			kvm_pmu_request_counter_reprogram(pmc);
	}
	if (tried & to_move)
		vmx_pebs_move_to_own_index(pmu, to_move);

	in_place = counters_in_place(pmu, wanted);
	note_refusals(pmu, tried & ~in_place);
	return in_place;
}

/* Whether the guest has a mem-loads-aux event enabled that will not run. */
static noinline bool latency_helper_is_missing(struct kvm_pmu *pmu, u64 running)
{
	u64 enabled = pmu->global_ctrl & GENMASK_ULL(KVM_MAX_NR_GP_COUNTERS - 1, 0);
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &enabled))) {
		if (!pebs_is_latency_helper(pmc->eventsel) ||
		    !pmc_is_locally_enabled(pmc))
			continue;

		if (pmc_is_pebs(pmc) ? !(running & BIT_ULL(pmc->idx)) :
				       !pmc_is_scheduled(pmc))
			return true;
	}
	return false;
}

/* The hardware counters of the guest's plain events that it has switched off. */
static u64 plain_counters_to_stop(struct kvm_pmu *pmu, u64 enabled)
{
	u64 stopped = pmu->pebs.ready & ~pmu->pebs.reserved & ~enabled, mask = 0;
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &stopped)))
		if (perf_event_is_here(pmc->perf_event))
			mask |= BIT_ULL(pmc->perf_event->hw.idx);
	return mask;
}

/*
 * Counts VM entries, once for each counter that is kept from running.  How
 * many records that costs cannot be known.
 */
static noinline void account(struct kvm_pmu *pmu, u64 withheld,
			     const struct pebs_plan *plan, u64 without_helper)
{
	struct kvm_vcpu *vcpu = pmu_to_vcpu(pmu);
	bool has_filter = kvm_pmu_has_filter(pmu);
	struct kvm_vcpu_stat *stat = &vcpu->stat;
	u64 *const statistics[] = {
		[PEBS_NESTED] = &stat->pebs_nested,
		[PEBS_FILTERED] = &stat->pebs_filtered,
		[PEBS_MIXED_FORMATS] = &stat->pebs_mixed_formats,
		[PEBS_WITHOUT_LBR] = &stat->pebs_without_lbr,
		[PEBS_NO_EVENT] = &stat->pebs_create_failed,
		[PEBS_NOT_SCHEDULED] = &stat->pebs_not_scheduled,
		[PEBS_CROSS_MAPPED] = &stat->pebs_cross_mapped,
		[PEBS_HOST_IN_USE] = &stat->pebs_host_in_use,
	};
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &withheld))) {
		struct perf_event *event = pmc_ready_event(pmc);
		u64 bit = BIT_ULL(pmc->idx);
		struct pebs_counter counter = {
			.nested = is_guest_mode(vcpu),
			.filtered = (plan->filtered & bit) || (has_filter && !event),
			.mixed = plan->mixed & bit,
			.without_lbr = plan->without_lbr & bit,
			.has_event = event,
			.scheduled = pmc_is_scheduled(pmc) && !(without_helper & bit),
			.same_index = event && pmc_has_own_index(pmc),
		};

		++*statistics[pebs_classify(counter)];
	}
}

/*
 * The host's NMI handler clears the status bits whenever it runs.  So the CPU
 * itself sets those of owed records at the entry, and stores all at the exit.
 */
static void load_counters(struct kvm_vcpu *vcpu, u64 counters)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 mask = pmc_hardware_mask(), owed = 0, found;
	struct kvm_pmc *pmc;

	pmu->pebs.running = counters;
	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		struct pebs_count *count = &pmc_to_pebs(pmc)->count;
		struct hw_perf_event *hw = &pmc->perf_event->hw;

		/* Whoever has used it meanwhile may have left an overflow. */
		found = native_read_pmc(hw->event_base_rdpmc);
		if (found != count->hardware)
			wrmsrq(MSR_CORE_PERF_GLOBAL_OVF_CTRL, BIT_ULL(pmc->idx));

		/* A narrower counter overflows together with the hardware's. */
		if (pebs_count_enter(count, pmc->counter | (mask & ~pmc_bitmask(pmc)),
				     found, mask))
			wrmsrq(hw->event_base, count->hardware);
		if (count->owed)
			owed |= BIT_ULL(pmc->idx);
	}

	/* A failed entry stores nothing. */
	to_vmx(vcpu)->pebs.perf_status.value = owed;
	vmcs_write32(VM_EXIT_MSR_STORE_COUNT, 1);
	if (owed)
		vmx_set_perf_status_at_entry(vcpu, owed);
	if (pmu->pebs.output & PEBS_ENABLE_TO_PT)
		vmx_pebs_pt_enter(pmu, pmu->pebs.running);
}

/*
 * Before the rework that came to Linux 6.12.112, perf takes the mask out of
 * GLOBAL_CTRL too, which stops every plain counter.  And it switches
 * PEBS_ENABLE, which disarms a counter that owes a record.  This gives the
 * later result: GLOBAL_CTRL alone decides which counters run.
 */
static noinline void correct_older_perf(struct kvm_pmu *pmu, u64 running, int *nr)
{
	struct perf_guest_switch_msr *msrs, *pebs_enable, *msr;

	pmu->host_cross_mapped_mask = 0;
	msrs = perf_guest_get_msrs(nr, pmu);
	pebs_enable = &msrs[*nr - 1];

	msrs[0].guest &= ~pebs_enable->guest | running;
	if (!(pebs_enable->guest & running))
		for (msr = &msrs[1]; msr < pebs_enable; msr++)
			msr->guest = msr->host;
	pebs_enable->guest = pebs_enable->host;
}

/* perf_guest_get_msrs(), for a vCPU with PEBS. */
struct perf_guest_switch_msr *vmx_pebs_enter(struct kvm_vcpu *vcpu, int *nr)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 enabled = kvm_pmu_has_perf_global_ctrl(pmu) ? pmu->global_ctrl : U64_MAX;
	u64 adaptive = 0, latency = 0, without_helper = 0, running = 0;
	struct perf_guest_switch_msr *msrs;
	struct pebs_plan plan = {};
	struct kvm_pmc *pmc;
	u64 active, left, wanted;

	/* Within the guest's interrupt handler, the VMCS stays as it is. */
	if (!enabled && pmu->pebs.entered_stopped)
		return NULL;
	pmu->pebs.entered_stopped = !enabled;

	if (pmu->global_status & GLOBAL_STATUS_COUNTERS_FROZEN)
		enabled = 0;

	active = pmu->pebs_enable & pmu->pebs.programmed & enabled;
	/* As with a trace that is off, there is nowhere for the records to go. */
	if ((pmu->pebs.output & PEBS_ENABLE_TO_PT) && !vcpu_to_pt(vcpu)->loaded)
		active = 0;
	/* The address of the DS area means nothing in the firmware's page tables. */
	if (is_smm(vcpu))
		active = 0;
	left = active;
	while ((pmc = kvm_next_pmc(pmu, &left))) {
		if (pmc_is_adaptive(pmc))
			adaptive |= BIT_ULL(pmc->idx);
		if (pebs_is_latency_event(pmc->eventsel))
			latency |= BIT_ULL(pmc->idx);
	}

	/*
	 * A nested guest's hypervisor decides what makes it exit, and the CPU
	 * can retry a record only after an EPT violation.
	 */
	if (active && !is_guest_mode(vcpu)) {
		plan = pebs_plan_entry(active, adaptive, pmu->pebs.data_cfg,
				       kvm_pmu_has_filter(pmu),
				       to_vmx(vcpu)->lbr_desc.msr_passthrough);
		pmu->pebs_data_cfg = plan.data_cfg;

		wanted = active & ~(plan.mixed | plan.filtered | plan.without_lbr);
		running = counters_in_place(pmu, wanted);
		if (unlikely(running != wanted))
			running = obtain_counters(pmu, wanted, wanted & ~running);
		if ((running & latency) && latency_helper_is_missing(pmu, running))
			without_helper = running & latency;
		running &= ~without_helper;
	}

	/* Perf keeps the PEBS counters in this mask off, whatever put them there. */
	pmu->host_cross_mapped_mask = ~running;
	msrs = perf_guest_get_msrs(nr, pmu);
	if (!msrs || WARN_ON_ONCE(msrs[0].msr != MSR_CORE_PERF_GLOBAL_CTRL))
		return msrs;
	/* Without isolation, PEBS_ENABLE is the second and last, and has to stay. */
	if (*nr > 2 && msrs[*nr - 1].msr == MSR_IA32_PEBS_ENABLE)
		correct_older_perf(pmu, running, nr);

	msrs[0].guest &= ~plain_counters_to_stop(pmu, enabled);
	running &= msrs[0].guest;
	if (running)
		load_counters(vcpu, running);
	if ((running & adaptive) && unlikely(kvm_pebs_format_is_stale(pmu)))
		vcpu->stat.pebs_stale_format++;
	if (unlikely(running != active))
		account(pmu, active & ~running, &plan, without_helper);

	enabled &= pmu->pebs.programmed;
	if (enabled & pmu->pebs.with_extra_reg)
		vmx_extra_regs_account(pmu, enabled & pmu->pebs.with_extra_reg);
	if (enabled & GLOBAL_CTRL_SLOTS)
		vmx_topdown_enter(pmu, msrs[0].guest);
	return msrs;
}

static enum pebs_exit kind_of_exit(struct kvm_vcpu *vcpu)
{
	switch (vmx_get_exit_reason(vcpu).basic) {
	case EXIT_REASON_EXTERNAL_INTERRUPT:
		return PEBS_EXIT_INTERRUPT;
	case EXIT_REASON_EPT_VIOLATION:
	case EXIT_REASON_PML_FULL:
		return PEBS_EXIT_EPT_VIOLATION;
	default:
		return PEBS_EXIT_OTHER;
	}
}

/* After a VM exit, with the counter's value and its status bit in the hardware. */
void vmx_pebs_take_count(struct kvm_pmc *pmc, u64 found, bool overflow)
{
	struct pebs_count *count = &pmc_to_pebs(pmc)->count;
	u64 value = pebs_count_exit(count, pmc->counter, found, pmc_hardware_mask(),
				    overflow, kind_of_exit(pmc->vcpu)) & pmc_bitmask(pmc);

	if (count->owed && value > PEBS_LATE_LIMIT && value != pmc->counter)
		pmc->vcpu->stat.pebs_record_lost++;
	pmc->counter = value;
}

/* After an entry with ->running set. */
void vmx_pebs_exit(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 status = to_vmx(vcpu)->pebs.perf_status.value;
	u64 counters = pmu->pebs.running;
	bool any_owed = false;
	struct kvm_pmc *pmc;

	vmcs_write32(VM_EXIT_MSR_STORE_COUNT, 0);
	if (pmu->pebs.output & PEBS_ENABLE_TO_PT)
		vmx_pebs_pt_exit(pmu);
	if (status & counters)
		wrmsrq(MSR_CORE_PERF_GLOBAL_OVF_CTRL, status & counters);

	pmu->pebs.running = 0;
	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		struct pebs_count *count = &pmc_to_pebs(pmc)->count;
		u64 bit = BIT_ULL(pmc->idx);
		bool was_owed = count->owed;

		vmx_pebs_take_count(pmc, native_read_pmc(pmc->perf_event->hw.event_base_rdpmc),
				    status & bit);
		if (count->owed != was_owed)
			__assign_bit(pmc->idx, (unsigned long *)&pmu->global_status,
				     count->owed);
		any_owed |= was_owed;
	}
	if (any_owed)
		vmx_set_perf_status_at_entry(vcpu, 0);

	/* No guest counter runs while the host uses PEBS, so this is the guest's. */
	if (status & GLOBAL_STATUS_BUFFER_OVF) {
		__set_bit(GLOBAL_STATUS_BUFFER_OVF_BIT, (unsigned long *)&pmu->global_status);
		kvm_make_request(KVM_REQ_PMI, vcpu);
	}
}
