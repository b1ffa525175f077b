/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Our files use the names of the newest series.  These are the others'.  Stable
 * and vendors' kernels take changes back, so the version says little: the build
 * looks for each name in KVM's source, and writes lacks.h.
 */
#ifndef __KVM_X86_COMPAT_H
#define __KVM_X86_COMPAT_H

#include <linux/kvm_host.h>
#include <linux/perf_event.h>

#include <asm/cpu_device_id.h>
#if __has_include("asm/cpuid/api.h")
#include <asm/cpuid/api.h>
#else
#include <asm/cpuid.h>
#endif

#include "lacks.h"
#include "pmu.h"

#ifndef EXPORT_SYMBOL_FOR_KVM_INTERNAL
/* Later Makefiles reject a file that so much as names the usual macro. */
#define EXPORT_SYMBOL_FOR_KVM_INTERNAL(symbol)	_EXPORT_SYMBOL(symbol, "GPL")
#endif
#ifndef PERF_CAP_LBR_FMT
#define PERF_CAP_LBR_FMT			PMU_CAP_LBR_FMT
#endif
#ifndef PERF_CAP_PEBS_TIMING_INFO
#define PERF_CAP_PEBS_TIMING_INFO		BIT_ULL(17)
#endif
#ifndef MSR_IA32_PMC_V6_GP0_CFG_C
#define MSR_IA32_PMC_V6_GP0_CFG_C		0x1903
#define MSR_IA32_PMC_V6_FX0_CFG_C		0x1983
#endif
#ifndef MSR_IA32_PMC_V6_STEP
#define MSR_IA32_PMC_V6_STEP			4
#endif
#ifndef MSR_IA32_PEBS_BASE
#define MSR_IA32_PEBS_BASE			0x3f4
#define MSR_IA32_PEBS_INDEX			0x3f5
#define GLOBAL_STATUS_ARCH_PEBS_THRESHOLD	BIT_ULL(54)
#define ARCH_PERFMON_PEBS_CAP_LEAF		4
#define ARCH_PERFMON_PEBS_COUNTER_LEAF		5
#define ARCH_PEBS_LBR				GENMASK_ULL(41, 40)
#endif
#ifndef MSR_OMR_0
#define MSR_OMR_0				0x3e0
#endif
#ifndef kvm_x86_call
#define kvm_x86_call(operation)			static_call(kvm_x86_##operation)
#endif
#ifndef rdmsrq
#define rdmsrq					rdmsrl
#define wrmsrq					wrmsrl
#define wrmsrq_safe				wrmsrl_safe
#endif

/* Before Linux 6.10 these have "FAM6" in their names. */
#ifndef X86_MATCH_VFM
#define X86_MATCH_VFM(model, data)	X86_MATCH_VENDOR_FAM_MODEL(INTEL, 6, model, data)
#define INTEL_ATOM_CRESTMONT		INTEL_FAM6_ATOM_CRESTMONT
#define INTEL_ATOM_CRESTMONT_X		INTEL_FAM6_ATOM_CRESTMONT_X
#define INTEL_EMERALDRAPIDS_X		INTEL_FAM6_EMERALDRAPIDS_X
#define INTEL_GRANITERAPIDS_D		INTEL_FAM6_GRANITERAPIDS_D
#define INTEL_GRANITERAPIDS_X		INTEL_FAM6_GRANITERAPIDS_X
#define INTEL_ICELAKE_D			INTEL_FAM6_ICELAKE_D
#define INTEL_ICELAKE_X			INTEL_FAM6_ICELAKE_X
#define INTEL_SAPPHIRERAPIDS_X		INTEL_FAM6_SAPPHIRERAPIDS_X
#endif

#ifdef LACKS_enable_mediated_pmu
#define enable_mediated_pmu			false
#endif
#ifdef LACKS_handle_fastpath_wrmsr
#define handle_fastpath_wrmsr			handle_fastpath_set_msr_irqoff
#endif
#ifdef LACKS_is_noncanonical_msr_address
#define is_noncanonical_msr_address		is_noncanonical_address
#endif
#ifdef LACKS_kvm_ecx_read
#define kvm_eax_write				kvm_rax_write
#define kvm_ecx_read				kvm_rcx_read
#define kvm_edx_write				kvm_rdx_write
#endif
#ifdef LACKS_KVM_MSR_RET_UNSUPPORTED
#define KVM_MSR_RET_UNSUPPORTED			KVM_MSR_RET_INVALID
#endif
#ifdef LACKS_kvm_msr_write
#define kvm_msr_write				kvm_set_msr
#endif
#ifdef LACKS_kvm_pmu_request_counters_reprogram
#define kvm_pmu_request_counters_reprogram	reprogram_counters
#endif
#ifdef LACKS_pebs_enable_rsvd
#define fixed_ctr_ctrl_rsvd			fixed_ctr_ctrl_mask
#define global_ctrl_rsvd			global_ctrl_mask
#define global_status_rsvd			global_status_mask
#define pebs_data_cfg_rsvd			pebs_data_cfg_mask
#define pebs_enable_rsvd			pebs_enable_mask
#endif
#ifdef LACKS_pmc_is_locally_enabled
#define pmc_is_locally_enabled			pmc_speculative_in_use
#endif
#ifdef LACKS_vmx_get_exit_reason
#define vmx_get_exit_reason(vcpu)		(to_vmx(vcpu)->exit_reason)
#endif
#ifdef LACKS_vmx_guest_debugctl_read
#define vmx_guest_debugctl_read()		vmcs_read64(GUEST_IA32_DEBUGCTL)
#define vmx_guest_debugctl_write(vcpu, data)	\
	((void)(vcpu), vmcs_write64(GUEST_IA32_DEBUGCTL, data))
#endif
#ifdef LACKS_VMX_MISC_INTEL_PT
#define VMX_MISC_INTEL_PT			MSR_IA32_VMX_MISC_INTEL_PT
#endif
#ifdef LACKS_vt_init_ops
#define vt_init_ops				vmx_init_ops
#endif

#ifdef LACKS_is_td_vcpu
static inline bool is_td_vcpu(struct kvm_vcpu *vcpu)
{
	return false;
}
#endif

#ifdef LACKS_kvm_pmu_recalc_pmc_emulation
static inline void kvm_pmu_recalc_pmc_emulation(struct kvm_pmu *pmu,
						struct kvm_pmc *pmc)
{
}
#endif

#ifdef LACKS_kvm_pmc_idx_to_pmc
#define KVM_FIXED_PMC_BASE_IDX			INTEL_PMC_IDX_FIXED

static inline struct kvm_pmc *kvm_pmc_idx_to_pmc(struct kvm_pmu *pmu, int idx)
{
	if (idx < KVM_FIXED_PMC_BASE_IDX)
		return get_gp_pmc(pmu, idx, 0);

	return get_fixed_pmc(pmu, MSR_CORE_PERF_FIXED_CTR0 + idx - KVM_FIXED_PMC_BASE_IDX);
}
#endif

#ifdef LACKS_EXIT_FASTPATH_EXIT_USERSPACE
/* KVM's own fast path loses a debugger's single step there too. */
#define EXIT_FASTPATH_EXIT_USERSPACE		EXIT_FASTPATH_EXIT_HANDLED
#endif

/* Since Linux 6.15 the per-CPU variable is a pointer to the context. */
static inline struct perf_cpu_pmu_context *perf_this_cpu_context(struct pmu *pmu)
{
	void *variable = this_cpu_ptr(pmu->cpu_pmu_context);

	if (__same_type(*pmu->cpu_pmu_context, struct perf_cpu_pmu_context))
		return variable;

	return *(struct perf_cpu_pmu_context **)variable;
}

#endif /* __KVM_X86_COMPAT_H */
