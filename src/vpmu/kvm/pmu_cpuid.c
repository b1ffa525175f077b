// SPDX-License-Identifier: GPL-2.0-only
/*
 * What CPUID tells a guest of the features that its VMM took by way of
 * PERF_CAPABILITIES.  They are not in KVM_GET_SUPPORTED_CPUID, from where a
 * VMM would copy them to every guest.  The VMM's own entries stay as they are,
 * since a later KVM_SET_CPUID2 must equal them.  Intel PT is in that list, and
 * only its details are put right here.
 */
#include <linux/kvm_host.h>

#include "hooks.h"

/* Of leaf 0x23. */
#define EXT_EVENTS_SUBLEAF	3
#define EXT_OFFER_SUBLEAVES	0x3b
#define EXT_OFFER_SELECTORS	0x3	/* the second unit mask, and EQ */

/* Leaf 0xA. */
void kvm_pmu_v5_adjust_cpuid(struct kvm_vcpu *vcpu, u32 *eax, u32 *ecx, u32 *edx)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	union cpuid10_eax a = { .full = *eax };
	union cpuid10_edx d = { .full = *edx };

	if (!pmu->pebs.has.version_5)
		return;

	kvm_pebs_enumerated(vcpu);
	a.split.version_id = pmu->version;
	d.split.num_counters_fixed = pmu->nr_arch_fixed_counters;
	d.split.anythread_deprecated = 1;
	*eax = a.full;
	*ecx = BIT(pmu->nr_arch_fixed_counters) - 1;
	*edx = d.full;
}

/*
 * Leaf 0xD does not get the LBR state: XSAVES and XRSTORS would reach the
 * hardware past the MSR bitmap, whoever owns it.  Linux then uses RDMSR.
 */
void kvm_arch_lbr_adjust_cpuid(u32 function, u32 index, u32 *eax, u32 *ebx,
			       u32 *ecx, u32 *edx)
{
	if (function == 7 && index == 0)
		*edx |= __feature_bit(X86_FEATURE_ARCH_LBR);
	if (function != ARCH_LBR_LEAF)
		return;

	cpuid_count(ARCH_LBR_LEAF, 0, eax, ebx, ecx, edx);
	/* Only the depth that the host uses, and no logging of events. */
	*eax = (*eax & GENMASK(31, 30)) | BIT(fls(*eax & 0xff) - 1);
	*ebx &= GENMASK(2, 0);
	*ecx &= GENMASK(2, 0);
	*edx = 0;
}

/* Neither the counters' snapshots nor their automatic reload, which are not switched. */
void kvm_arch_pebs_adjust_cpuid(struct kvm_vcpu *vcpu, u32 function, u32 index,
				u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u32 general = BIT(pmu->nr_arch_gp_counters) - 1;
	u32 fixed = BIT(pmu->nr_arch_fixed_counters) - 1;

	if (function == 7 && index == 0)
		*eax = max(*eax, 1U);
	if (function == 7 && index == 1)
		*eax |= __feature_bit(X86_FEATURE_ARCH_PERFMON_EXT);
	if (function != ARCH_PERFMON_EXT_LEAF)
		return;

	cpuid_count(ARCH_PERFMON_EXT_LEAF, index, eax, ebx, ecx, edx);
	switch (index) {
	case 0:
		*eax &= EXT_OFFER_SUBLEAVES;
		*ebx &= EXT_OFFER_SELECTORS;
		break;
	case ARCH_PERFMON_NUM_COUNTER_LEAF:
		*eax &= general;
		*ebx &= fixed;
		break;
	case EXT_EVENTS_SUBLEAF:
		break;
	case ARCH_PERFMON_PEBS_CAP_LEAF:
		*eax = 0;
		*ebx = upper_32_bits(kvm_arch_pebs_groups(pmu));
		break;
	case ARCH_PERFMON_PEBS_COUNTER_LEAF:
		*eax &= general;
		*ebx &= general;
		*ecx &= fixed;
		*edx &= fixed;
		break;
	default:
		*eax = 0;
		*ebx = 0;
		*ecx = 0;
		*edx = 0;
	}
}

/* Leaf 0x14 of KVM_GET_SUPPORTED_CPUID. */
void kvm_pebs_offer_cpuid(struct kvm_cpuid_entry2 *entry)
{
	if (entry->function != PT_LEAF || !kvm_pebs_caps.pt)
		return;

	if (entry->index == 0) {
		entry->eax = 1;
		entry->ebx = PT_OFFER_FEATURES;
		entry->ecx = PT_OFFER_OUTPUTS;
	} else {
		entry->eax = PT_OFFER_MTC_PERIODS << 16 | PT_OFFER_RANGES;
		entry->ebx = PT_OFFER_PSB_PERIODS << 16 | PT_OFFER_THRESHOLDS;
		entry->ecx = 0;
	}
	entry->edx = 0;
}

/*
 * QEMU drops PT from a named model if KVM announces linear IPs, so only the
 * guest is told.  And it saves one address range of the two that it announces.
 */
void kvm_pt_adjust_cpuid(struct kvm_vcpu *vcpu, u32 index, u32 *eax, u32 *ecx)
{
	if (!guest_cpuid_has_pt(vcpu))
		return;

	if (index == 0)
		*ecx = (*ecx & ~PT_LEAF_LINEAR_IPS) | (cpuid_ecx(PT_LEAF) & PT_LEAF_LINEAR_IPS);
	else if (index == 1 && (*eax & PT_LEAF_RANGES))
		*eax = (*eax & ~PT_LEAF_RANGES) | 1;
}

/*
 * Given a frequency as well, Linux would work out the crystal's and take that
 * for its APIC timer's.  And scaling changes the TSC but not the crystal.
 */
static bool can_tell_tsc_ratio(struct kvm_vcpu *vcpu)
{
	struct kvm_cpuid_entry2 *frequency = kvm_find_cpuid_entry(vcpu, FREQUENCY_LEAF);

	return (!frequency || !frequency->eax) &&
	       boot_cpu_data.cpuid_level >= TSC_RATIO_LEAF &&
	       vcpu->arch.l1_tsc_scaling_ratio == kvm_caps.default_tsc_scaling_ratio;
}

/*
 * A decoder can use MTC packets only with the ratio of the TSC to the crystal.
 * KVM and QEMU leave that leaf empty, and QEMU's named models end just before it.
 */
void kvm_pt_adjust_clock_cpuid(struct kvm_vcpu *vcpu, u32 function, u32 *eax,
			       u32 *ebx, u32 *ecx, u32 *edx)
{
	struct kvm_cpuid_entry2 *own;

	if (function == 0 && *eax == PT_LEAF && guest_cpuid_has_pt(vcpu))
		*eax = TSC_RATIO_LEAF;
	if (function != TSC_RATIO_LEAF || !guest_cpuid_has_pt(vcpu))
		return;

	own = kvm_find_cpuid_entry(vcpu, TSC_RATIO_LEAF);
	if (own && own->ebx)
		return;

	*eax = can_tell_tsc_ratio(vcpu) ? cpuid_eax(TSC_RATIO_LEAF) : 0;
	*ebx = *eax ? cpuid_ebx(TSC_RATIO_LEAF) : 0;
	*ecx = 0;
	*edx = 0;
}
