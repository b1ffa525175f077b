// SPDX-License-Identifier: GPL-2.0-only
/*
 * PEBS on the mediated PMU: the kind with a DS area, and what the architectural
 * kind shares with it.
 *
 * Perf has stopped its events and emptied its buffer before the guest's state
 * is loaded, and PEBS_ENABLE is zero again before it starts them.  The CPU
 * switches DS_AREA itself, since the host's BTS goes on using that register.
 *
 * Giving the hardware back disarms a counter that owes a record.
 * kvm_pebs_count.h says how the record is made up for.
 */
#include <linux/kvm_host.h>

#include <asm/intel_ds.h>

#include "pebs.h"
#include "smm.h"
#include "vmx.h"

#define EVENT_HOST_BRANCHES	(0xc4 | ARCH_PERFMON_EVENTSEL_OS | ARCH_PERFMON_EVENTSEL_ENABLE)

static bool pmc_is_denied(struct kvm_pmc *pmc)
{
	if (pmc_is_gp(pmc))
		return !(pmc->eventsel_hw & ARCH_PERFMON_EVENTSEL_ENABLE);

	return !fixed_ctrl_field(pmc_to_pmu(pmc)->fixed_ctr_ctrl_hw,
				 pmc->idx - KVM_FIXED_PMC_BASE_IDX);
}

static bool pmc_asks_for_groups(struct kvm_pmc *pmc)
{
	return pmc_is_adaptive(pmc) || (pmc_to_pebs(pmc)->cfg_c & kvm_pebs_caps.arch_pebs_groups);
}

/* Those of the guest's PEBS @counters that must not run.  pebs_entry.c has the reasons. */
static u64 counters_to_withhold(struct kvm_vcpu *vcpu, u64 counters, bool groups_denied)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 filtered = 0;
	struct kvm_pmc *pmc;

	if (is_smm(vcpu) || ((pmu->pebs.output & PEBS_ENABLE_TO_PT) && !vcpu_to_pt(vcpu)->loaded))
		return counters;

	if (is_guest_mode(vcpu)) {
		vcpu->stat.pebs_nested += hweight64(counters & pmu->global_ctrl);
		return counters;
	}
	if (!kvm_pmu_has_filter(pmu))
		return 0;

	while ((pmc = kvm_next_pmc(pmu, &counters)))
		if (pmc_is_denied(pmc) || (groups_denied && pmc_asks_for_groups(pmc)))
			filtered |= BIT_ULL(pmc->idx);
	vcpu->stat.pebs_filtered += hweight64(filtered & pmu->global_ctrl);
	return filtered;
}

static void stop_counters(struct kvm_pmu *pmu, u64 counters)
{
	u64 fixed_ctrl = pmu->fixed_ctr_ctrl_hw;
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		if (pmc_is_gp(pmc))
			wrmsrq(MSR_P6_EVNTSEL0 + pmc->idx, 0);
		else
			fixed_ctrl &= ~intel_fixed_bits_by_idx(pmc->idx - KVM_FIXED_PMC_BASE_IDX,
							       0xf);
	}
	wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, fixed_ctrl);
}

/* Stops the PEBS counters that must not run, and returns the others. */
u64 vmx_mediated_withhold(struct kvm_vcpu *vcpu, bool groups_denied)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 counters = pmu->pebs_enable & pmu->pebs.programmed;

	state->withheld = counters_to_withhold(vcpu, counters, groups_denied);
	if (state->withheld)
		stop_counters(pmu, state->withheld);
	return counters & ~state->withheld;
}

/*
 * From -1, a record takes two events.  If every second one is preceded by a VM
 * exit, as is so with a rare event, it never comes.  So one branch of ours
 * overflows the counter instead.  An NMI could add a second, so the caller has
 * left no room for a record.
 */
static void arm(struct kvm_pmc *pmc)
{
	u32 enable = BIT(pmc->idx);

	wrmsrq(MSR_P6_EVNTSEL0 + pmc->idx, EVENT_HOST_BRANCHES);
	asm volatile("wrmsr; jmp 1f; 1: xor %%eax, %%eax; wrmsr"
		     : "+a"(enable) : "c"(MSR_CORE_PERF_GLOBAL_CTRL), "d"(0) : "memory");
	wrmsrq(MSR_P6_EVNTSEL0 + pmc->idx, pmc->eventsel_hw);
	pmc_to_pebs(pmc)->count.hardware = pmc_read_hardware(pmc);
}

/* With PEBS on for the @running counters, and no room for a record. */
void vmx_mediated_load_owed(struct kvm_vcpu *vcpu, u64 running)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 counters = pmu->pebs.may_owe, owed = 0;
	struct kvm_pmc *pmc;

	/* Linux clears PEBS_ENABLE for a moment, but only with GLOBAL_CTRL off. */
	u64 given_up = ~pmu->pebs.programmed | (pmu->global_ctrl & ~pmu->pebs_enable);

	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		struct pebs_count *count = &pmc_to_pebs(pmc)->count;
		bool was_armed = count->overdue && !count->hardware;

		if ((given_up & BIT_ULL(pmc->idx)) && pebs_count_write(count))
			vcpu->stat.pebs_record_lost++;
		if (!count->owed)
			continue;

		owed |= BIT_ULL(pmc->idx);
		if (!(running & BIT_ULL(pmc->idx)))
			continue;

		count->hardware = pmc_hardware_mask();
		wrmsrq(pmc_full_width_msr(pmc), count->hardware);
		if (was_armed && pmc_is_gp(pmc) && !pmu->pebs.output &&
		    !(vcpu->arch.host_debugctl & DEBUGCTLMSR_BTS))
			arm(pmc);
	}
	if (owed & running)
		wrmsrq(MSR_PERF_GLOBAL_STATUS_SET, owed & running);
	pmu->pebs.may_owe = owed;
}

/* After the LBRs have been loaded, and PT. */
void vmx_mediated_pebs_load(struct kvm_vcpu *vcpu)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	static struct debug_store no_room;
	u64 counters, host_ds_area;

	/* The guest can make any counter adaptive before the next load. */
	struct pebs_plan plan = pebs_plan_entry(U64_MAX, U64_MAX, pmu->pebs.data_cfg,
						kvm_pmu_has_filter(pmu), state->lbr_loaded);

	counters = vmx_mediated_withhold(vcpu, plan.filtered);
	if (counters && unlikely(kvm_pebs_format_is_stale(pmu)))
		vcpu->stat.pebs_stale_format++;

	rdmsrq(MSR_IA32_DS_AREA, host_ds_area);
	vmx_switch_pebs_buffer(vcpu, MSR_IA32_DS_AREA, pmu->ds_area, host_ds_area);
	rdmsrq(MSR_PEBS_DATA_CFG, state->host_data_cfg);
	wrmsrq(MSR_PEBS_DATA_CFG, plan.data_cfg);
	wrmsrq(MSR_PEBS_LD_LAT_THRESHOLD, pmu->pebs.latency);
	if (pmu->pebs.output & PEBS_ENABLE_TO_PT)
		vmx_pebs_pt_load_reloads(pmu, counters);
	wrmsrq(MSR_IA32_PEBS_ENABLE, (pmu->pebs_enable & ~state->withheld) | pmu->pebs.output);

	if (pmu->pebs.may_owe) {
		/* BTS would find no room either, and no counter is armed beside it. */
		if (!(vcpu->arch.host_debugctl & DEBUGCTLMSR_BTS))
			wrmsrq(MSR_IA32_DS_AREA, (unsigned long)&no_room);
		vmx_mediated_load_owed(vcpu, counters);
		wrmsrq(MSR_IA32_DS_AREA, host_ds_area);
	}
	state->pebs_loaded = true;
}

void vmx_mediated_put_owed(struct kvm_vcpu *vcpu, u64 status)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 counters = (status | pmu->pebs.may_owe) & pmu->pebs_enable & pmu->pebs.programmed &
		       ~vcpu_to_mediated(vcpu)->withheld;
	u64 acknowledged = 0;
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		bool was_owed = pmc_to_pebs(pmc)->count.owed;
		u64 bit = BIT_ULL(pmc->idx);

		vmx_pebs_take_count(pmc, pmc_read_hardware(pmc), status & bit);
		wrmsrq(pmc_full_width_msr(pmc), pmc->counter);
		if (!pmc_to_pebs(pmc)->count.owed)
			continue;

		pmu->pebs.may_owe |= bit;
		if (was_owed)
			acknowledged |= bit & ~pmu->global_status;
	}
	if (acknowledged)
		wrmsrq(MSR_CORE_PERF_GLOBAL_OVF_CTRL, acknowledged);
}

void vmx_mediated_pebs_put(struct kvm_vcpu *vcpu, u64 status)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	if (state->direct & DIRECT_PEBS) {
		rdmsrq(MSR_IA32_PEBS_ENABLE, pmu->pebs_enable);
		pmu->pebs_enable &= ~pmu->pebs_enable_rsvd;
	}
	wrmsrq(MSR_IA32_PEBS_ENABLE, 0);
	wrmsrq(MSR_PEBS_DATA_CFG, state->host_data_cfg);
	vmx_switch_pebs_buffer(vcpu, MSR_IA32_DS_AREA, 0, 0);
	vmx_mediated_put_owed(vcpu, status);
}
