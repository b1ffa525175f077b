// SPDX-License-Identifier: GPL-2.0-only
/*
 * What CPUID tells a guest of the features that its VMM took by way of
 * PERF_CAPABILITIES.  They are not in KVM_GET_SUPPORTED_CPUID, from where a
 * VMM would copy them to every guest.  The VMM's own entries stay as they are,
 * since a later KVM_SET_CPUID2 must equal them.
 */
#include <linux/kvm_host.h>

#include "pebs.h"

/* Leaf 0xA. */
void kvm_pebs_adjust_cpuid(struct kvm_vcpu *vcpu, u32 *eax, u32 *ecx, u32 *edx)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	union cpuid10_eax a = { .full = *eax };
	union cpuid10_edx d = { .full = *edx };

	if (!pmu->pebs.version_5)
		return;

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
