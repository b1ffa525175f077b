// SPDX-License-Identifier: GPL-2.0-only
/*
 * A guest's Intel PT registers.
 *
 * Every access is intercepted, and a value is only stored.  What is valid
 * follows from the offer in pebs.h, which the host is known to have.  The VMM's
 * leaf 0x14 plays no part, so it cannot make KVM load what the CPU lacks.
 */
#include <linux/bitfield.h>
#include <linux/kvm_host.h>

#include <asm/intel_pt.h>

#include "capabilities.h"
#include "pebs.h"
#include "vmx.h"

/* Not FabricEn, which goes past the EPT, nor the host's power events. */
#define CTL_BITS	(RTIT_CTL_TRACEEN | RTIT_CTL_CYCLEACC | RTIT_CTL_OS |	\
			 RTIT_CTL_USR | RTIT_CTL_CR3EN | RTIT_CTL_TOPA |	\
			 RTIT_CTL_MTC_EN | RTIT_CTL_TSC_EN | RTIT_CTL_DISRETC |	\
			 RTIT_CTL_BRANCH_EN | RTIT_CTL_MTC_RANGE |		\
			 RTIT_CTL_CYC_THRESH | RTIT_CTL_PSB_FREQ | RTIT_CTL_ADDR0)
#define STATUS_READ_ONLY (RTIT_STATUS_FILTEREN | RTIT_STATUS_CONTEXTEN |	\
			  RTIT_STATUS_TRIGGEREN)
#define ADDR_CFG_STOP	2
#define OUTPUT_LOW_BITS	0x7f

const u32 vmx_pt_msrs[NR_PT_REGISTERS] = {
	[PT_STATUS] = MSR_IA32_RTIT_STATUS,
	[PT_OUTPUT_BASE] = MSR_IA32_RTIT_OUTPUT_BASE,
	[PT_OUTPUT_MASK] = MSR_IA32_RTIT_OUTPUT_MASK,
	[PT_CR3_MATCH] = MSR_IA32_RTIT_CR3_MATCH,
	[PT_ADDR0_A] = MSR_IA32_RTIT_ADDR0_A,
	[PT_ADDR0_B] = MSR_IA32_RTIT_ADDR0_B,
};

static u32 __ro_after_init host_cycle_thresholds;

static bool __init has_all(u32 value, u32 bits)
{
	return (value & bits) == bits;
}

/* Returns whether guests can have it. */
bool __init vmx_pt_setup(void)
{
	u32 eax, ebx, ecx, edx;

	/* Under a hypervisor, it is not known what else is tracing. */
	if (!enable_ept || !enable_pmu || !vmx_pt_mode_is_system() ||
	    !boot_cpu_has(X86_FEATURE_INTEL_PT) ||
	    boot_cpu_has(X86_FEATURE_HYPERVISOR) || !cpu_has_vmx_intel_pt() ||
	    !(vmcs_config.cpu_based_2nd_exec_ctrl & SECONDARY_EXEC_PT_CONCEAL_VMX) ||
	    !(vmcs_config.vmentry_ctrl & VM_ENTRY_PT_CONCEAL_PIP) ||
	    !(vmcs_config.vmexit_ctrl & VM_EXIT_PT_CONCEAL_PIP))
		return false;

	cpuid_count(PT_LEAF, 0, &eax, &ebx, &ecx, &edx);
	if (!eax || !has_all(ebx, PT_OFFER_FEATURES) || !has_all(ecx, PT_OFFER_OUTPUTS))
		return false;

	cpuid_count(PT_LEAF, 1, &eax, &ebx, &ecx, &edx);
	host_cycle_thresholds = (ebx & 0xffff) | 1;
	return (eax & PT_LEAF_RANGES) && has_all(eax >> 16, PT_OFFER_MTC_PERIODS) &&
	       has_all(ebx >> 16, PT_OFFER_PSB_PERIODS) && vmx_pt_find_pmu();
}

/*
 * QEMU insists on thresholds that Sapphire Rapids lacks.  A lower one gives
 * more CYC packets, and the same times.
 */
u64 vmx_pt_hardware_ctl(u64 ctl)
{
	u32 lower = GENMASK(FIELD_GET(RTIT_CTL_CYC_THRESH, ctl), 0);

	return (ctl & ~RTIT_CTL_CYC_THRESH) |
	       FIELD_PREP(RTIT_CTL_CYC_THRESH, __fls(host_cycle_thresholds & lower));
}

static bool ctl_is_valid(u64 ctl)
{
	return !(ctl & ~CTL_BITS) &&
	       (PT_OFFER_MTC_PERIODS & BIT(FIELD_GET(RTIT_CTL_MTC_RANGE, ctl))) &&
	       (PT_OFFER_THRESHOLDS & BIT(FIELD_GET(RTIT_CTL_CYC_THRESH, ctl))) &&
	       (PT_OFFER_PSB_PERIODS & BIT(FIELD_GET(RTIT_CTL_PSB_FREQ, ctl))) &&
	       FIELD_GET(RTIT_CTL_ADDR0, ctl) <= ADDR_CFG_STOP;
}

static bool value_is_valid(struct kvm_vcpu *vcpu, enum pt_register reg, u64 value)
{
	switch (reg) {
	case PT_STATUS:
		return !(value & ~(STATUS_READ_ONLY | RTIT_STATUS_ERROR |
				   RTIT_STATUS_STOPPED | RTIT_STATUS_BYTECNT));
	case PT_OUTPUT_BASE:
		return kvm_vcpu_is_legal_aligned_gpa(vcpu, value, OUTPUT_LOW_BITS + 1);
	case PT_CR3_MATCH:
		return !(value & GENMASK_ULL(4, 0));
	case PT_ADDR0_A:
	case PT_ADDR0_B:
		return !is_noncanonical_msr_address(value, vcpu);
	default:
		return true;
	}
}

/* NR_PT_REGISTERS stands for RTIT_CTL.  Returns -1 if the vCPU lacks it. */
static int register_of(struct kvm_vcpu *vcpu, u32 msr)
{
	int reg;

	if (!guest_cpuid_has_pt(vcpu))
		return -1;

	for (reg = 0; reg < NR_PT_REGISTERS; reg++)
		if (vmx_pt_msrs[reg] == msr)
			return reg;
	return msr == MSR_IA32_RTIT_CTL ? NR_PT_REGISTERS : -1;
}

int vmx_pt_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	struct vmx_pt *pt = vcpu_to_pt(vcpu);
	int reg = register_of(vcpu, msr->index);

	if (reg < 0)
		return msr->host_initiated ? KVM_MSR_RET_UNSUPPORTED : 1;

	msr->data = reg == NR_PT_REGISTERS ? pt->ctl : pt->guest[reg];
	if (reg == PT_OUTPUT_MASK)
		msr->data |= OUTPUT_LOW_BITS;
	if (reg == PT_STATUS) {
		msr->data &= RTIT_STATUS_ERROR | RTIT_STATUS_STOPPED | RTIT_STATUS_BYTECNT;
		if (vmx_pt_is_triggered(pt))
			msr->data |= RTIT_STATUS_TRIGGEREN;
	}
	return 0;
}

int vmx_pt_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	struct vmx_pt *pt = vcpu_to_pt(vcpu);
	int reg = register_of(vcpu, msr->index);
	/* QEMU restores RTIT_CTL first. */
	bool tracing = (pt->ctl & RTIT_CTL_TRACEEN) && !msr->host_initiated;
	u64 data = msr->data;

	if (reg < 0)
		return msr->host_initiated ? KVM_MSR_RET_UNSUPPORTED : 1;

	if (reg < NR_PT_REGISTERS) {
		if (tracing || !value_is_valid(vcpu, reg, data))
			return 1;
		pt->guest[reg] = data;
		return 0;
	}

	if (!ctl_is_valid(data) || (tracing && (data & RTIT_CTL_TRACEEN) && data != pt->ctl))
		return 1;

	vmx_pt_set_ctl(vcpu, data);
	/* A VMM's write may come from another thread, and KVM_RUN follows it. */
	if (!msr->host_initiated)
		vmx_pt_reserve(vcpu);
	return 0;
}

void vmx_pt_reset(struct kvm_vcpu *vcpu)
{
	struct vmx_pt *pt = vcpu_to_pt(vcpu);

	vmx_pt_release(vcpu);
	memset(pt->guest, 0, sizeof(pt->guest));
}
