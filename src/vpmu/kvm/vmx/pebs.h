/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __KVM_X86_VMX_PEBS_H
#define __KVM_X86_VMX_PEBS_H

#include <linux/kvm_host.h>

struct msr_data;

void vmx_pebs_hardware_setup(void);
u64 vmx_pebs_adjust_capabilities(u64 perf_cap);
void vmx_pebs_refresh(struct kvm_vcpu *vcpu);

bool vmx_pebs_is_valid_msr(struct kvm_vcpu *vcpu, u32 msr);
int vmx_pebs_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr_info);
int vmx_pebs_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr_info);

struct perf_guest_switch_msr *vmx_pebs_guest_get_msrs(struct kvm_vcpu *vcpu,
						      int *nr);

#endif /* __KVM_X86_VMX_PEBS_H */
