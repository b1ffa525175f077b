// SPDX-License-Identifier: GPL-2.0-only
/*
 * The off-core response and front-end registers.  Panther Cove has four of the
 * first kind, and calls them off-module response.
 *
 * A guest's value is only stored, and goes to perf with the event that takes
 * it.  So the host's events and the guest's share the hardware's registers by
 * perf's rules.  A PMU event filter cannot see the value, and so denies these
 * events altogether.
 */
#include <linux/kvm_host.h>

#include <asm/cpu_device_id.h>

#include "pebs.h"
#include "vmx.h"

static const struct x86_cpu_id known_cores[] __initconst = {
	X86_MATCH_VFM(INTEL_ICELAKE_X, EXTRA_SUNNY_COVE),
	X86_MATCH_VFM(INTEL_ICELAKE_D, EXTRA_SUNNY_COVE),
	X86_MATCH_VFM(INTEL_SAPPHIRERAPIDS_X, EXTRA_GOLDEN_COVE),
	X86_MATCH_VFM(INTEL_EMERALDRAPIDS_X, EXTRA_GOLDEN_COVE),
	X86_MATCH_VFM(INTEL_GRANITERAPIDS_X, EXTRA_REDWOOD_COVE),
	X86_MATCH_VFM(INTEL_GRANITERAPIDS_D, EXTRA_REDWOOD_COVE),
	X86_MATCH_VFM(INTEL_ATOM_CRESTMONT_X, EXTRA_CRESTMONT),
	X86_MATCH_VFM(INTEL_ATOM_CRESTMONT, EXTRA_CRESTMONT),
#ifdef CONFIG_PERF_GUEST_MEDIATED_PMU
	X86_MATCH_VFM(INTEL_DIAMONDRAPIDS_X, EXTRA_PANTHER_COVE),
	X86_MATCH_VFM(INTEL_ATOM_DARKMONT_X, EXTRA_CRESTMONT),
#endif
	{}
};

static enum extra_core __ro_after_init host_core;
static unsigned int __ro_after_init host_regs;

static u32 msr_of_extra_reg(enum extra_msr reg)
{
	return extra_reg_rule(host_core, reg)->msr;
}

/* Returns the registers that this CPU is known to have. */
unsigned int __init vmx_extra_regs_setup(void)
{
	const struct x86_cpu_id *id = x86_match_cpu(known_cores);
	enum extra_msr reg;

	if (!id)
		return 0;

	host_core = id->driver_data;
	for (reg = 0; reg < NR_EXTRA_REGS; reg++)
		if (msr_of_extra_reg(reg))
			host_regs |= BIT(reg);
	return host_regs;
}

void vmx_extra_regs_refresh(struct kvm_pmu *pmu)
{
	pmu->pebs.has.core = host_core;
	pmu->pebs.has.extra_regs = (kvm_pebs_caps.offcore ? host_regs & EXTRA_OFFCORE_REGS : 0) |
				   (kvm_pebs_caps.frontend ? EXTRA_FRONTEND_REGS : 0);
}

static enum extra_msr extra_reg_of_msr(u32 msr)
{
	enum extra_msr reg = 0;

	while (reg < NR_EXTRA_REGS && msr_of_extra_reg(reg) != msr)
		reg++;
	return reg;
}

bool vmx_extra_regs_is_valid_msr(struct kvm_pmu *pmu, u32 msr)
{
	return pmu->pebs.has.extra_regs & BIT(extra_reg_of_msr(msr));
}

u64 vmx_extra_regs_get_msr(struct kvm_pmu *pmu, u32 msr)
{
	return pmu->pebs.extra_regs[extra_reg_of_msr(msr)];
}

int vmx_extra_regs_set_msr(struct kvm_pmu *pmu, u32 msr, u64 data)
{
	u64 counters = pmu->pebs.with_extra_reg, changed = 0;
	enum extra_msr reg = extra_reg_of_msr(msr);
	struct kvm_pmc *pmc;

	if (data & ~extra_reg_rule(host_core, reg)->bits)
		return 1;
	if (pmu->pebs.extra_regs[reg] == data)
		return 0;

	pmu->pebs.extra_regs[reg] = data;
	while ((pmc = kvm_next_pmc(pmu, &counters)))
		if (pmc_extra_reg(pmc) == reg)
			changed |= BIT_ULL(pmc->idx);
	kvm_pebs_controls_changed(pmu, changed);
	return 0;
}

/* At VM entry, for the enabled @counters that take an extra register. */
void vmx_extra_regs_account(struct kvm_pmu *pmu, u64 counters)
{
	struct kvm_vcpu_stat *stat = &pmu_to_vcpu(pmu)->stat;
	struct kvm_pmc *pmc;

	while ((pmc = kvm_next_pmc(pmu, &counters))) {
		if (pmc_is_scheduled(pmc))
			continue;

		if (pmc_extra_reg(pmc) == EXTRA_FRONTEND)
			stat->frontend_withheld++;
		else
			stat->offcore_withheld++;
	}
}

/* On the mediated PMU.  Perf writes its own value whenever it starts an event. */
void vmx_extra_regs_load(struct kvm_pmu *pmu)
{
	u64 counters = pmu->pebs.programmed & pmu->pebs.with_extra_reg;
	struct kvm_pmc *pmc;

	if (kvm_pmu_has_filter(pmu))
		vmx_extra_regs_account(pmu, counters & pmu->global_ctrl);
	while ((pmc = kvm_next_pmc(pmu, &counters)))
		wrmsrq(msr_of_extra_reg(pmc_extra_reg(pmc)), pmc_config1(pmc));
}
