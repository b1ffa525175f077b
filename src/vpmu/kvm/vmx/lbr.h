/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __KVM_X86_VMX_LBR_H
#define __KVM_X86_VMX_LBR_H

#include <linux/kvm_host.h>

#define VMX_MAX_NR_LBRS	32
/* The entries, and any LBR_SELECT and LBR_TOS. */
#define VMX_NR_LBR_MSRS	(2 + 3 * VMX_MAX_NR_LBRS)

#define vcpu_to_lbr_state(vcpu)	(&to_vmx(vcpu)->pebs.lbr)

struct vmx_lbr_state {
	/* The guest's branches are in the hardware, as of ->switches. */
	bool loaded;
	unsigned long switches;

	/* The guest had a use for the LBRs when KVM last looked. */
	bool wanted;

	/* It fires when the vCPU's thread is about to be switched out. */
	struct perf_event *switch_event;

	/* The guest's LBR_CTL, with architectural LBR. */
	u64 ctl;

	/* Zero unless saved. */
	u64 saved[VMX_NR_LBR_MSRS];
};

/* At INIT, at a #DB, and at an interrupt of a PMU without a freeze bit. */
static inline void vmx_arch_lbr_stop(struct vmx_lbr_state *state)
{
	state->ctl &= ~ARCH_LBR_CTL_LBREN;
}

/* arch_lbr.c */
bool vmx_arch_lbr_setup(u64 host_perf_cap);
void vmx_arch_lbr_refresh(struct kvm_vcpu *vcpu);
bool vmx_arch_lbr_is_valid_msr(struct kvm_vcpu *vcpu, u32 msr);
u64 vmx_arch_lbr_get_msr(struct kvm_vcpu *vcpu, u32 msr);
int vmx_arch_lbr_set_msr(struct kvm_vcpu *vcpu, u32 msr, u64 data);
void vmx_arch_lbr_enter(struct kvm_vcpu *vcpu, bool owner);

/* lbr.c */
u32 vmx_lbr_msr(struct kvm_vcpu *vcpu, unsigned int i);
void vmx_lbr_write(u32 msr, u64 value);
bool vmx_lbr_is_recording(struct kvm_vcpu *vcpu);
bool vmx_lbr_claim(struct kvm_vcpu *vcpu);
bool vmx_lbr_review(struct kvm_vcpu *vcpu);
void vmx_lbr_enter(struct kvm_vcpu *vcpu);
void vmx_lbr_event_created(struct kvm_vcpu *vcpu);
void vmx_lbr_event_released(struct kvm_vcpu *vcpu);
void vmx_lbr_reset(struct kvm_vcpu *vcpu);

#endif /* __KVM_X86_VMX_LBR_H */
