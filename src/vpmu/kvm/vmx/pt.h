/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __KVM_X86_VMX_PT_H
#define __KVM_X86_VMX_PT_H

#include <linux/kvm_host.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#define vcpu_to_pt(vcpu)	(&to_vmx(vcpu)->pebs.pt)

/* Those beside RTIT_CTL that a guest has. */
enum pt_register {
	PT_STATUS,
	PT_OUTPUT_BASE,
	PT_OUTPUT_MASK,
	PT_CR3_MATCH,
	PT_ADDR0_A,
	PT_ADDR0_B,
	NR_PT_REGISTERS,
};

extern const u32 vmx_pt_msrs[NR_PT_REGISTERS];

struct vmx_pt {
	u64 ctl;
	u64 guest[NR_PT_REGISTERS];
	/* Between entry and exit: the hardware has the guest's values. */
	bool loaded;
	u64 host[NR_PT_REGISTERS];
	/* The trace has its error bit because the host was tracing. */
	bool withheld;

	/* It stays as it is while TraceEn is set.  Both change under the mutex. */
	struct perf_event *reservation;
	/* Its task, which the interrupt handler can compare without the mutex. */
	struct task_struct *owner;
	struct mutex mutex;	/* between the vCPU and the expiry */
	struct delayed_work expiry;
};

static inline bool vmx_pt_is_triggered(struct vmx_pt *pt)
{
	return (pt->ctl & RTIT_CTL_TRACEEN) &&
	       !(pt->guest[PT_STATUS] & (RTIT_STATUS_ERROR | RTIT_STATUS_STOPPED));
}

static inline bool is_pt_msr(u32 msr)
{
	switch (msr) {
	case MSR_IA32_RTIT_OUTPUT_BASE ... MSR_IA32_RTIT_OUTPUT_MASK:
	case MSR_IA32_RTIT_CTL ... MSR_IA32_RTIT_CR3_MATCH:
	case MSR_IA32_RTIT_ADDR0_A ... MSR_IA32_RTIT_ADDR3_B:
		return true;
	default:
		return false;
	}
}

/* pt.c */
bool vmx_pt_setup(void);
u64 vmx_pt_hardware_ctl(u64 ctl);
int vmx_pt_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
int vmx_pt_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
void vmx_pt_reset(struct kvm_vcpu *vcpu);

/* pt_owner.c */
bool vmx_pt_find_pmu(void);
void vmx_pt_init(struct kvm_vcpu *vcpu);
void vmx_pt_set_ctl(struct kvm_vcpu *vcpu, u64 ctl);
void vmx_pt_reserve(struct kvm_vcpu *vcpu);
void vmx_pt_release(struct kvm_vcpu *vcpu);
unsigned int vmx_pt_handle_interrupt(void);

/* pt_entry.c */
void vmx_pt_enter(struct kvm_vcpu *vcpu);
void vmx_pt_exit(struct kvm_vcpu *vcpu);
bool vmx_pt_stop_at_device(struct kvm_vcpu *vcpu);

#endif /* __KVM_X86_VMX_PT_H */
