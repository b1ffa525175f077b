// SPDX-License-Identifier: GPL-2.0-only
/*
 * A periodic look at the perf events of a vCPU with PEBS or LBR.
 *
 * Perf does not put a pinned event back once the host's have displaced it, and
 * KVM frees an idle one only after the vCPU's thread has been scheduled out.
 * Neither needs ever to happen, nor need the vCPU exit.  So a timer runs for as
 * long as it holds or wants any of the hardware.  The timer only makes a
 * request, and a vCPU that sleeps is not woken a second time.
 */
#include <linux/kvm_host.h>
#include <linux/timer.h>

#include "pebs.h"

#define REVIEW_JIFFIES	(HZ / 10)

static void request_review(struct timer_list *timer)
{
	struct kvm_pmu *pmu = container_of(timer, struct kvm_pmu, pebs.review);

	WRITE_ONCE(pmu->pebs.review_due, true);
	kvm_make_request(KVM_REQ_PMU, pmu_to_vcpu(pmu));
	kvm_vcpu_kick(pmu_to_vcpu(pmu));
}

void kvm_pmu_schedule_review(struct kvm_pmu *pmu)
{
	struct timer_list *timer = &pmu->pebs.review;

	if (!timer->function)
		timer_setup(timer, request_review, 0);
	if (!timer_pending(timer))
		mod_timer(timer, jiffies + REVIEW_JIFFIES);
}
EXPORT_SYMBOL_FOR_KVM_INTERNAL(kvm_pmu_schedule_review);

void kvm_pmu_cancel_review(struct kvm_pmu *pmu)
{
	if (pmu->pebs.review.function)
		timer_delete_sync(&pmu->pebs.review);
}

static void review_counters(struct kvm_pmu *pmu)
{
	struct kvm_pebs *pebs = &pmu->pebs;
	u64 enabled = pebs->programmed, idle;
	struct kvm_pmc *pmc;

	if (kvm_pmu_has_perf_global_ctrl(pmu))
		enabled &= pmu->global_ctrl;
	idle = (pebs->ready | pebs->reserved) & ~(enabled | pebs->used);
	pebs->used = enabled;

	/* Reprogramming stops a plain event, and keeps its count. */
	while ((pmc = kvm_next_pmc(pmu, &idle))) {
		if (pmc_is_reserved(pmc))
			pmc_release_perf_event(pmc);
		else
			kvm_pmu_request_counter_reprogram(pmc);
	}
	kvm_pmu_request_counters_reprogram(pmu, kvm_pebs_counters_to_start(pmu, pmu->global_ctrl));
}

/* At each KVM_REQ_PMU, after the reprogramming and before the cleanup. */
void kvm_pmu_review(struct kvm_pmu *pmu)
{
	if (READ_ONCE(pmu->pebs.review_due)) {
		WRITE_ONCE(pmu->pebs.review_due, false);
		if (pmu->pebs.has.pebs)
			review_counters(pmu);

		/* That reviews the LBR event. */
		pmu->need_cleanup = true;
	}
	if (pmu->pebs.ready | pmu->pebs.reserved)
		kvm_pmu_schedule_review(pmu);
}
