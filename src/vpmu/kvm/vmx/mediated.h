/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __KVM_X86_VMX_MEDIATED_H
#define __KVM_X86_VMX_MEDIATED_H

#include <linux/kvm_host.h>

#include "lbr.h"

#define vcpu_to_mediated(vcpu)	(&to_vmx(vcpu)->pebs.mediated)

/* What the guest reaches without a VM exit. */
#define DIRECT_COUNTERS		BIT(0)
#define DIRECT_PEBS		BIT(1)	/* PEBS_ENABLE, or PEBS_INDEX */
#define DIRECT_LBR		BIT(2)

struct vmx_mediated {
	/* What the MSR bitmap says, unless KVM has recalculated it since. */
	bool direct_is_known;
	u8 direct;

	/* The last load found nothing to do, and left the intercepts right for that. */
	bool idle;

	/* What is in the hardware now. */
	bool loaded, pebs_loaded, lbr_loaded;

	/* Exits may be handled without giving the hardware back. */
	bool fast;
	/* The last exit was for the PMI, which the next entry is to inject. */
	bool pmi_taken;
	/* Status bits that were set at the load, so that no PMI is under way for them. */
	u64 settled;

	/* The PEBS counters that were kept from running. */
	u64 withheld;

	/* Perf does not write these again when it has the hardware back. */
	u64 host_data_cfg;
	u64 host_index;
	u64 host_cfg_b[KVM_PEBS_NR_COUNTERS];
	u64 host_cfg_c[KVM_PEBS_NR_COUNTERS];
	u64 host_lbrs[VMX_NR_LBR_MSRS];
};

/* mediated.c */
void vmx_mediated_load(struct kvm_vcpu *vcpu);
void vmx_mediated_put(struct kvm_vcpu *vcpu);

/* mediated_pebs.c */
u64 vmx_mediated_withhold(struct kvm_vcpu *vcpu, bool groups_denied);
void vmx_mediated_load_owed(struct kvm_vcpu *vcpu, u64 running);
void vmx_mediated_put_owed(struct kvm_vcpu *vcpu, u64 status);
void vmx_mediated_pebs_load(struct kvm_vcpu *vcpu);
void vmx_mediated_pebs_put(struct kvm_vcpu *vcpu, u64 status);

/* mediated_arch_pebs.c */
void vmx_mediated_arch_pebs_load(struct kvm_vcpu *vcpu);
void vmx_mediated_arch_pebs_put(struct kvm_vcpu *vcpu, u64 status);

/* mediated_lbr.c */
void vmx_mediated_lbr_load(struct kvm_vcpu *vcpu);
void vmx_mediated_lbr_put(struct kvm_vcpu *vcpu);
bool vmx_mediated_lbr_access(struct kvm_vcpu *vcpu, struct msr_data *msr, bool read);

/* mediated_fastpath.c */
fastpath_t vmx_mediated_fastpath_wrmsr(struct kvm_vcpu *vcpu);
fastpath_t vmx_mediated_fastpath_interrupt(struct kvm_vcpu *vcpu);
void vmx_mediated_inject_pmi(struct kvm_vcpu *vcpu);

/* From vmx.c.  With equal values, it takes the MSR out of the lists again. */
void vmx_switch_pebs_buffer(struct kvm_vcpu *vcpu, u32 msr, u64 guest, u64 host);

static inline u32 pmc_full_width_msr(struct kvm_pmc *pmc)
{
	return pmc->type == KVM_PMC_GP ? MSR_IA32_PMC0 + pmc->idx :
	       MSR_CORE_PERF_FIXED_CTR0 + pmc->idx - INTEL_PMC_IDX_FIXED;
}

static inline u64 pmc_read_hardware(struct kvm_pmc *pmc)
{
	return native_read_pmc(pmc->type == KVM_PMC_GP ? pmc->idx :
			       INTEL_PMC_FIXED_RDPMC_BASE | (pmc->idx - INTEL_PMC_IDX_FIXED));
}

#endif /* __KVM_X86_VMX_MEDIATED_H */
