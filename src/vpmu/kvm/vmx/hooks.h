/* SPDX-License-Identifier: GPL-2.0-only */
/* What Linux's files in kvm-intel.ko call of ours.  Those on a hot path are inline. */
#ifndef __KVM_X86_VMX_HOOKS_H
#define __KVM_X86_VMX_HOOKS_H

#include "pebs.h"
#include "vmx.h"

/* pmu_intel.c */
void vmx_pebs_init(struct kvm_vcpu *vcpu);
void vmx_pebs_refresh(struct kvm_vcpu *vcpu);
void vmx_pebs_reset(struct kvm_vcpu *vcpu);
bool vmx_pebs_is_valid_msr(struct kvm_vcpu *vcpu, u32 msr);
int vmx_pebs_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
int vmx_pebs_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);

/* After a write to PEBS_ENABLE or PEBS_DATA_CFG. */
static inline void vmx_pebs_request_lbr(struct kvm_vcpu *vcpu)
{
	if (kvm_pebs_records_branches(vcpu_to_pmu(vcpu)))
		intel_pmu_create_guest_lbr_event(vcpu);
}

/* Keeps the bits of a write to PEBS_ENABLE that are no counter's.  Returns the rest. */
static inline u64 vmx_pebs_take_output(struct kvm_pmu *pmu, u64 data)
{
	pmu->pebs.output = data & (PEBS_ENABLE_INTERRUPT | PEBS_ENABLE_TO_PT);
	return data & ~pmu->pebs.output;
}

/* Before KVM freezes the LBRs of the older kind. */
static inline void vmx_pebs_deliver_pmi(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	if (pmu->pebs.has.version_5)
		vmx_pmu_v5_freeze(vcpu);
	else if (pmu->pebs.has.arch_lbr && pmu->version > 1 && pmu->version < 4 &&
		 (vmx_guest_debugctl_read() & DEBUGCTLMSR_FREEZE_LBRS_ON_PMI))
		vmx_arch_lbr_stop(vcpu_to_lbr_state(vcpu));
}

/* Architectural PEBS has neither. */
static inline bool vmx_pebs_is_replaced_msr(u32 msr)
{
	return kvm_pebs_caps.arch_pebs && (msr == MSR_IA32_PEBS_ENABLE || msr == MSR_PEBS_DATA_CFG);
}

/* The mediated PMU gives the LBRs at its next load, without a perf event. */
static inline int vmx_pebs_mediated_request_lbr(struct kvm_vcpu *vcpu)
{
	vcpu_to_mediated(vcpu)->idle = false;
	return 0;
}

static inline void vmx_pebs_mediated_put(struct kvm_vcpu *vcpu)
{
	if (enable_mediated_pmu && vcpu_to_mediated(vcpu)->loaded)
		vmx_mediated_put(vcpu);
}

/* nested.c */
static inline void vmx_pebs_nested_exit(struct kvm_vcpu *vcpu)
{
	vcpu_to_pmu(vcpu)->pebs.debugctl = 0;
}

/* vmx.c */
void vmx_pebs_hardware_setup(struct kvm_x86_init_ops *ops);
u64 vmx_pebs_added_capabilities(void);
bool vmx_pebs_capabilities_are_valid(struct kvm_vcpu *vcpu, u64 perf_cap);
void vmx_pebs_vcpu_reset(struct kvm_vcpu *vcpu, bool init_event);

static inline void vmx_pebs_intercepts_recalculated(struct kvm_vcpu *vcpu)
{
	vcpu_to_mediated(vcpu)->direct_is_known = false;
	vcpu_to_mediated(vcpu)->idle = false;
}

static inline void vmx_pebs_inject_exception(struct kvm_vcpu *vcpu, u8 vector)
{
	if (vector == DB_VECTOR)
		vmx_arch_lbr_stop(vcpu_to_lbr_state(vcpu));
}

static inline bool vmx_pt_handles_msr(u32 msr)
{
	return kvm_pebs_caps.pt && is_pt_msr(msr);
}

/* Otherwise Linux stops tracing as soon as it loads KVM. */
static inline void vmx_pt_adjust_vmx_msr(struct kvm_vcpu *vcpu, struct msr_data *msr)
{
	if (msr->index == MSR_IA32_VMX_MISC && !msr->host_initiated &&
	    kvm_pebs_caps.pt && guest_cpuid_has_pt(vcpu))
		msr->data |= VMX_MISC_INTEL_PT;
}

static __always_inline bool vmx_pt_is_on(struct kvm_vcpu *vcpu)
{
	return unlikely(vcpu_to_pt(vcpu)->ctl & RTIT_CTL_TRACEEN);
}

static __always_inline bool vmx_mediated_stays_idle(struct kvm_vcpu *vcpu)
{
	return vcpu_to_mediated(vcpu)->idle && !vcpu_to_pmu(vcpu)->pebs.programmed &&
	       !vmx_pt_is_on(vcpu) && !is_guest_mode(vcpu);
}

/* Before the counters are switched, since PEBS records can go to PT and have the LBRs. */
static __always_inline void vmx_pebs_before_entry(struct kvm_vcpu *vcpu)
{
	if (vmx_pt_is_on(vcpu))
		vmx_pt_enter(vcpu);

	if (!enable_mediated_pmu) {
		if (intel_pmu_lbr_is_enabled(vcpu))
			vmx_lbr_enter(vcpu);
	} else if (vcpu_to_mediated(vcpu)->loaded) {
		if (vcpu_to_mediated(vcpu)->pmi_taken)
			vmx_mediated_inject_pmi(vcpu);
	} else if (!vmx_mediated_stays_idle(vcpu) && vcpu_to_pmu(vcpu)->pebs.has.mediated) {
		vmx_mediated_load(vcpu);
	}
}

static __always_inline struct perf_guest_switch_msr *
vmx_pebs_get_switch_msrs(struct kvm_pmu *pmu, int *nr)
{
	if (pmu->pebs.has.pebs && (pmu->event_count || pmu->pebs.programmed))
		return vmx_pebs_enter(pmu_to_vcpu(pmu), nr);

	return perf_guest_get_msrs(nr, pmu);
}

static __always_inline void vmx_pebs_after_exit(struct kvm_vcpu *vcpu)
{
	if (vcpu_to_pmu(vcpu)->pebs.running)
		vmx_pebs_exit(vcpu);
	if (vcpu_to_pmu(vcpu)->pebs.topdown_loaded && !enable_mediated_pmu)
		vmx_topdown_exit(vcpu_to_pmu(vcpu));
	if (unlikely(vcpu_to_pt(vcpu)->loaded))
		vmx_pt_exit(vcpu);
}

static __always_inline fastpath_t vmx_pebs_fastpath_wrmsr(struct kvm_vcpu *vcpu)
{
	if (enable_mediated_pmu && vcpu_to_mediated(vcpu)->fast)
		return vmx_mediated_fastpath_wrmsr(vcpu);

	return vcpu_to_pmu(vcpu)->pebs.reserved ? kvm_pebs_fastpath_wrmsr(vcpu) :
						  handle_fastpath_wrmsr(vcpu);
}

static __always_inline fastpath_t vmx_pebs_fastpath_rdmsr(struct kvm_vcpu *vcpu)
{
	return vcpu_to_pmu(vcpu)->pebs.reserved ? kvm_pebs_fastpath_rdmsr(vcpu) :
						  EXIT_FASTPATH_NONE;
}

static __always_inline fastpath_t vmx_pebs_fastpath_rdpmc(struct kvm_vcpu *vcpu)
{
	return vcpu_to_pmu(vcpu)->pebs.reserved ? kvm_pebs_fastpath_rdpmc(vcpu) :
						  EXIT_FASTPATH_NONE;
}

/* To enter again would lose an immediate exit that KVM has asked for. */
static __always_inline fastpath_t vmx_pebs_fastpath_interrupt(struct kvm_vcpu *vcpu,
							      bool force_immediate_exit)
{
	if (enable_mediated_pmu && vcpu_to_mediated(vcpu)->fast && !force_immediate_exit)
		return vmx_mediated_fastpath_interrupt(vcpu);

	return EXIT_FASTPATH_NONE;
}

#endif /* __KVM_X86_VMX_HOOKS_H */
