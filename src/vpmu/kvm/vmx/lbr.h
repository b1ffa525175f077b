/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __KVM_X86_VMX_LBR_H
#define __KVM_X86_VMX_LBR_H

#include <linux/kvm_host.h>

#define VMX_MAX_NR_LBRS	32

struct vmx_lbr_state {
	/* The guest's branches are in the hardware, as of ->switches. */
	bool loaded;
	unsigned long switches;

	/* It fires when the vCPU's thread is about to be switched out. */
	struct perf_event *switch_event;

	/* LBR_SELECT, LBR_TOS and the entries.  Zero unless saved. */
	u64 saved[2 + 3 * VMX_MAX_NR_LBRS];
};

bool vmx_lbr_claim(struct kvm_vcpu *vcpu);
void vmx_lbr_event_created(struct kvm_vcpu *vcpu);
void vmx_lbr_event_released(struct kvm_vcpu *vcpu);
void vmx_lbr_reset(struct kvm_vcpu *vcpu);

#endif /* __KVM_X86_VMX_LBR_H */
