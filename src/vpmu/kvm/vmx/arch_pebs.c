// SPDX-License-Identifier: GPL-2.0-only
/*
 * The registers of architectural PEBS, and those of version 6 of the PMU, which
 * Linux needs beside it.  mediated_arch_pebs.c puts them into the hardware.
 *
 * The buffer has a physical address.  Only the control "PEBS uses guest physical
 * addresses" makes that the guest's, so without it there is no PEBS on offer.
 */
#include <linux/kvm_host.h>

#include "capabilities.h"
#include "pebs.h"
#include "vmx.h"

#define OFFERED_GROUPS	(ARCH_PEBS_AUX | ARCH_PEBS_GPR | ARCH_PEBS_VECR_XMM | ARCH_PEBS_LBR)
#define PEBS_BASE_SIZE	GENMASK_ULL(3, 0)

static u64 __ro_after_init eventsel_extensions;

/* Returns whether guests can have it.  The host's own use concerns every guest. */
bool __init vmx_arch_pebs_setup(void)
{
	union cpuid35_eax subleaves;
	union cpuid35_ebx features;
	u32 eax, ebx, ecx, edx;
	u64 allowed = 0;

	if (!boot_cpu_has(X86_FEATURE_ARCH_PERFMON_EXT))
		return false;

	cpuid_count(ARCH_PERFMON_EXT_LEAF, 0, &subleaves.full, &features.full, &ecx, &edx);
	if (!subleaves.split.pebs_caps_subleaf || !subleaves.split.pebs_cnts_subleaf)
		return false;

	eventsel_extensions = (features.split.umask2 ? ARCH_PERFMON_EVENTSEL_UMASK2 : 0) |
			      (features.split.eq ? ARCH_PERFMON_EVENTSEL_EQ : 0);
	cpuid_count(ARCH_PERFMON_EXT_LEAF, ARCH_PERFMON_PEBS_CAP_LEAF, &eax, &ebx, &ecx, &edx);
	kvm_pebs_caps.arch_pebs_groups = (u64)ebx << 32 & OFFERED_GROUPS;
	cpuid_count(ARCH_PERFMON_EXT_LEAF, ARCH_PERFMON_PEBS_COUNTER_LEAF, &eax, &ebx, &ecx, &edx);
	kvm_pebs_caps.host_arch_pebs = (u64)ecx << INTEL_PMC_IDX_FIXED | eax;
	if (subleaves.split.acr_subleaf) {
		cpuid_count(ARCH_PERFMON_EXT_LEAF, ARCH_PERFMON_ACR_LEAF, &eax, &ebx, &ecx, &edx);
		kvm_pebs_caps.host_auto_reload = (u64)ebx << INTEL_PMC_IDX_FIXED | eax;
	}

	if (cpu_has_tertiary_exec_ctrls())
		rdmsrq(MSR_IA32_VMX_PROCBASED_CTLS3, allowed);
	return allowed & TERTIARY_EXEC_PEBS_USE_GPA;
}

/* After all else, since it takes back the bits of adaptive PEBS. */
void vmx_arch_pebs_refresh(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	int i;

	pmu->pebs.has.arch_pebs = true;
	pmu->version = 6;
	pmu->pebs_enable_rsvd |= ~kvm_pebs_caps.host_arch_pebs;
	pmu->global_status_rsvd &= ~GLOBAL_STATUS_ARCH_PEBS_THRESHOLD;
	pmu->reserved_bits = (pmu->reserved_bits | ICL_EVENTSEL_ADAPTIVE) & ~eventsel_extensions;
	for (i = 0; i < pmu->nr_arch_fixed_counters; i++)
		pmu->fixed_ctr_ctrl_rsvd |= intel_fixed_bits_by_idx(i, ICL_FIXED_0_ADAPTIVE);
}

/* The counter that has @msr as its register @which. */
static struct kvm_pmc *find_pmc(struct kvm_pmu *pmu, u32 msr, enum pmc_register which)
{
	u32 general = (msr - MSR_IA32_PMC_V6_GP0_CTR) / MSR_IA32_PMC_V6_STEP;
	u32 fixed = (msr - MSR_IA32_PMC_V6_FX0_CTR) / MSR_IA32_PMC_V6_STEP;

	if (msr % MSR_IA32_PMC_V6_STEP != which)
		return NULL;

	return get_gp_pmc(pmu, general, 0) ?:
	       get_fixed_pmc(pmu, MSR_CORE_PERF_FIXED_CTR0 + fixed);
}

/* The older number of a counter or of its selector, and otherwise @msr. */
u32 vmx_arch_pebs_resolve_alias(struct kvm_pmu *pmu, u32 msr)
{
	struct kvm_pmc *pmc = find_pmc(pmu, msr, PMC_CFG_A);

	if (pmc && pmc_is_gp(pmc))
		return MSR_P6_EVNTSEL0 + pmc->idx;

	pmc = find_pmc(pmu, msr, PMC_CTR);
	return pmc ? pmc_full_width_msr(pmc) : msr;
}

static struct kvm_pmc *find_configured_pmc(struct kvm_pmu *pmu, u32 msr)
{
	struct kvm_pmc *pmc = find_pmc(pmu, msr, PMC_CFG_C);

	return pmc && !(pmu->pebs_enable_rsvd & BIT_ULL(pmc->idx)) ? pmc : NULL;
}

bool vmx_arch_pebs_is_valid_msr(struct kvm_pmu *pmu, u32 msr)
{
	return msr == MSR_IA32_PEBS_BASE || msr == MSR_IA32_PEBS_INDEX ||
	       find_configured_pmc(pmu, msr) || vmx_arch_pebs_resolve_alias(pmu, msr) != msr;
}

static int access_alias(struct kvm_vcpu *vcpu, struct msr_data *msr, bool read)
{
	struct msr_data older = *msr;
	int ret;

	older.index = vmx_arch_pebs_resolve_alias(vcpu_to_pmu(vcpu), msr->index);
	ret = read ? kvm_get_msr_common(vcpu, &older) : kvm_set_msr_common(vcpu, &older);
	msr->data = older.data;
	return ret;
}

/* This and vmx_arch_pebs_set_msr() are for a register that is valid. */
int vmx_arch_pebs_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	struct kvm_pmc *pmc = find_configured_pmc(pmu, msr->index);

	if (msr->index == MSR_IA32_PEBS_BASE)
		msr->data = pmu->pebs.base;
	else if (msr->index == MSR_IA32_PEBS_INDEX)
		msr->data = pmu->pebs.index;
	else if (pmc)
		msr->data = pmc_to_pebs(pmc)->cfg_c;
	else
		return access_alias(vcpu, msr, true);
	return 0;
}

static int set_cfg_c(struct kvm_pmu *pmu, struct kvm_pmc *pmc, u64 data)
{
	if (data & ~(ARCH_PEBS_EN | ARCH_PEBS_RELOAD | kvm_arch_pebs_groups(pmu)))
		return 1;

	pmc_to_pebs(pmc)->cfg_c = data;
	__assign_bit(pmc->idx, (unsigned long *)&pmu->pebs_enable, data & ARCH_PEBS_EN);
	__assign_bit(pmc->idx, (unsigned long *)&pmu->pebs.with_branches,
		     (data & ARCH_PEBS_EN) && (data & ARCH_PEBS_LBR));
	return 0;
}

int vmx_arch_pebs_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	struct kvm_pmc *pmc = find_configured_pmc(pmu, msr->index);

	/* A VMM can claim wider addresses than the CPU has, and VM entry would then fail. */
	int width = min_t(int, cpuid_maxphyaddr(vcpu), boot_cpu_data.x86_phys_bits);

	switch (msr->index) {
	case MSR_IA32_PEBS_BASE:
		if (msr->data & ~(((BIT_ULL(width) - 1) & PAGE_MASK) | PEBS_BASE_SIZE))
			return 1;
		pmu->pebs.base = msr->data;
		return 0;
	case MSR_IA32_PEBS_INDEX:
		if (msr->data & ~PEBS_INDEX_BITS)
			return 1;
		pmu->pebs.index = msr->data;
		return 0;
	default:
		return pmc ? set_cfg_c(pmu, pmc, msr->data) : access_alias(vcpu, msr, false);
	}
}
