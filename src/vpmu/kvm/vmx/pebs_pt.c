// SPDX-License-Identifier: GPL-2.0-only
/*
 * PEBS records that go to a guest's Intel PT trace.
 *
 * Perf gives kernel events no such output, so KVM sets the bit in PEBS_ENABLE
 * itself, for one VM entry at a time.  It does so only while the guest's
 * counters run and its trace is loaded.  The host then has neither PEBS events
 * nor a trace on this CPU.  Should an NMI clear the bit before the entry, the
 * records go to the guest's own DS area.
 *
 * The bit for an interrupt after each record is only stored.  The host's
 * handler could not tell whose that interrupt is.
 */
#include <linux/kvm_host.h>

#include "pebs.h"
#include "vmx.h"

/* The counter whose reload value @msr is, or NULL. */
struct kvm_pmc *vmx_pebs_pt_reloaded_pmc(struct kvm_pmu *pmu, u32 msr)
{
	if (!pmu->pebs.has.output_to_pt)
		return NULL;
	if (msr - MSR_RELOAD_FIXED_CTR0 < pmu->nr_arch_fixed_counters)
		return get_fixed_pmc(pmu, msr - MSR_RELOAD_FIXED_CTR0 + MSR_CORE_PERF_FIXED_CTR0);
	return get_gp_pmc(pmu, msr, MSR_RELOAD_PMC0);
}

static u64 stopped_counters(struct kvm_pmu *pmu)
{
	u64 reserved = pmu->pebs.reserved, stopped = 0;
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &reserved)))
		if (perf_event_is_here(pmc->perf_event) &&
		    (READ_ONCE(pmc->perf_event->hw.state) & PERF_HES_STOPPED))
			stopped |= BIT_ULL(pmc->perf_event->hw.idx);
	return stopped;
}

/* An NMI can throttle an event meanwhile, and its bit must not come back. */
static void set_output(struct kvm_pmu *pmu, u64 output)
{
	u64 enable, stopped = 0;

	rdmsrq(MSR_IA32_PEBS_ENABLE, enable);
	do {
		enable = (enable & ~(PEBS_ENABLE_TO_PT | stopped)) | output;
		wrmsrq(MSR_IA32_PEBS_ENABLE, enable);
		stopped = stopped_counters(pmu);
	} while (enable & stopped);
}

/* Perf writes a reload value whenever it starts an event, so none is saved. */
void vmx_pebs_pt_load_reloads(struct kvm_pmu *pmu, u64 counters)
{
	u64 mask = pmc_hardware_mask();
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &counters)))
		wrmsrq(pmc_is_gp(pmc) ? MSR_RELOAD_PMC0 + pmc->idx :
		       MSR_RELOAD_FIXED_CTR0 + pmc->idx - KVM_FIXED_PMC_BASE_IDX,
		       pmc_to_pebs(pmc)->reload | (mask & ~pmc_bitmask(pmc)));
}

void vmx_pebs_pt_enter(struct kvm_pmu *pmu, u64 counters)
{
	vmx_pebs_pt_load_reloads(pmu, counters);
	set_output(pmu, PEBS_ENABLE_TO_PT);
}

void vmx_pebs_pt_exit(struct kvm_pmu *pmu)
{
	set_output(pmu, 0);
}
