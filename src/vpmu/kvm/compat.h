/* SPDX-License-Identifier: GPL-2.0-only */
/* Our files use the names of the newest series.  These are the others'. */
#ifndef __KVM_X86_COMPAT_H
#define __KVM_X86_COMPAT_H

#include <linux/kvm_host.h>
#include <linux/version.h>

#if LINUX_VERSION_MAJOR >= 7

#include <asm/cpuid/api.h>

#else

#include <asm/cpuid.h>

/* Linux 7's Makefile rejects a file that so much as names the usual macro. */
#define EXPORT_SYMBOL_FOR_KVM_INTERNAL(symbol)	_EXPORT_SYMBOL(symbol, "GPL")
#define PERF_CAP_LBR_FMT			PMU_CAP_LBR_FMT
#define handle_fastpath_wrmsr			handle_fastpath_set_msr_irqoff
#define kvm_eax_write				kvm_rax_write
#define kvm_ecx_read				kvm_rcx_read
#define kvm_edx_write				kvm_rdx_write
#define kvm_msr_write				kvm_set_msr
#define kvm_pmu_request_counters_reprogram	reprogram_counters
#define pmc_is_locally_enabled			pmc_speculative_in_use
#define rdmsrq					rdmsrl
#define system_percpu_wq			system_wq
#define vmx_get_exit_reason(vcpu)		(to_vmx(vcpu)->exit_reason)
#define wrmsrq					wrmsrl
#define wrmsrq_safe				wrmsrl_safe

/* They do not have these. */
#define PERF_CAP_PEBS_TIMING_INFO		0
#define enable_mediated_pmu			false

static inline bool is_td_vcpu(struct kvm_vcpu *vcpu)
{
	return false;
}

static inline void kvm_pmu_recalc_pmc_emulation(struct kvm_pmu *pmu,
						struct kvm_pmc *pmc)
{
}

#endif

#endif /* __KVM_X86_COMPAT_H */
