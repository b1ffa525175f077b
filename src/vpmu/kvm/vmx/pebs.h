/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __KVM_X86_VMX_PEBS_H
#define __KVM_X86_VMX_PEBS_H

#include <linux/kvm_host.h>

#include "../pebs.h"

#define MSR_PERF_GLOBAL_STATUS_SET	0x391
#define MSR_PERF_GLOBAL_INUSE		0x392
/* Of PEBS_INDEX: the offset, "full", and the threshold with its enable bit. */
#define PEBS_INDEX_BITS			(GENMASK_ULL(26, 4) | GENMASK_ULL(32, 31) | \
					 GENMASK_ULL(58, 36))
#define TERTIARY_EXEC_PEBS_USE_GPA	BIT_ULL(12)
#define EXTRA_FRONTEND_REGS		BIT(EXTRA_FRONTEND)
#define EXTRA_OFFCORE_REGS		(BIT(NR_EXTRA_REGS) - 1 - EXTRA_FRONTEND_REGS)
#define PERF_CAP_OUTPUT_TO_PT		BIT_ULL(PERF_CAP_PT_IDX)

/* pmu_v5.c */
void vmx_pmu_v5_refresh(struct kvm_vcpu *vcpu);
bool vmx_pmu_v5_is_valid_msr(struct kvm_vcpu *vcpu, u32 msr);
int vmx_pmu_v5_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr_info);
int vmx_pmu_v5_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr_info);
void vmx_pmu_v5_freeze(struct kvm_vcpu *vcpu);
void vmx_pmu_v5_sync_debugctl(struct kvm_vcpu *vcpu);

/* arch_pebs.c */
bool vmx_arch_pebs_setup(void);
void vmx_arch_pebs_refresh(struct kvm_vcpu *vcpu);
u32 vmx_arch_pebs_resolve_alias(struct kvm_pmu *pmu, u32 msr);
bool vmx_arch_pebs_is_valid_msr(struct kvm_pmu *pmu, u32 msr);
int vmx_arch_pebs_get_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);
int vmx_arch_pebs_set_msr(struct kvm_vcpu *vcpu, struct msr_data *msr);

/* extra_regs.c */
unsigned int vmx_extra_regs_setup(void);
void vmx_extra_regs_refresh(struct kvm_pmu *pmu);
bool vmx_extra_regs_is_valid_msr(struct kvm_pmu *pmu, u32 msr);
u64 vmx_extra_regs_get_msr(struct kvm_pmu *pmu, u32 msr);
int vmx_extra_regs_set_msr(struct kvm_pmu *pmu, u32 msr, u64 data);
void vmx_extra_regs_load(struct kvm_pmu *pmu);
void vmx_extra_regs_account(struct kvm_pmu *pmu, u64 counters);

/* topdown.c */
void vmx_topdown_refresh(struct kvm_pmu *pmu);
void vmx_topdown_enter(struct kvm_pmu *pmu, u64 hardware);
void vmx_topdown_start(struct kvm_pmu *pmu);
u64 vmx_topdown_stop(struct kvm_pmu *pmu);
void vmx_topdown_exit(struct kvm_pmu *pmu);

/* pebs_entry.c */
struct perf_guest_switch_msr *vmx_pebs_enter(struct kvm_vcpu *vcpu, int *nr);
void vmx_pebs_exit(struct kvm_vcpu *vcpu);
void vmx_pebs_take_count(struct kvm_pmc *pmc, u64 found, bool overflow);

/* pebs_pt.c */
struct kvm_pmc *vmx_pebs_pt_reloaded_pmc(struct kvm_pmu *pmu, u32 msr);
void vmx_pebs_pt_load_reloads(struct kvm_pmu *pmu, u64 counters);
void vmx_pebs_pt_enter(struct kvm_pmu *pmu, u64 counters);
void vmx_pebs_pt_exit(struct kvm_pmu *pmu);

/* pebs_index.c */
void vmx_pebs_move_to_own_index(struct kvm_pmu *pmu, u64 counters);

/* From vmx.c.  With no bits, it takes the MSR out of the list again. */
void vmx_set_perf_status_at_entry(struct kvm_vcpu *vcpu, u64 bits);

/* The registers that version 6 has for each counter. */
enum pmc_register { PMC_CTR, PMC_CFG_A, PMC_CFG_B, PMC_CFG_C };

static inline u32 pmc_v6_msr(struct kvm_pmc *pmc, enum pmc_register which)
{
	return which - PMC_CFG_C + (pmc->type == KVM_PMC_GP ? MSR_GP_CFG_C(pmc->idx) :
				    MSR_FIXED_CFG_C(pmc->idx - INTEL_PMC_IDX_FIXED));
}

/* A constant on a kernel that has no mediated PMU. */
static inline bool pmu_has_arch_pebs(struct kvm_pmu *pmu)
{
	return enable_mediated_pmu && pmu->pebs.has.arch_pebs;
}

/* With interrupts off, this holds until they are on again. */
static inline bool perf_event_is_here(struct perf_event *event)
{
	return event && READ_ONCE(event->oncpu) == smp_processor_id();
}

static inline struct perf_event *pmc_ready_event(struct kvm_pmc *pmc)
{
	return pmc_to_pmu(pmc)->pebs.ready & BIT_ULL(pmc->idx) ?
	       pmc->perf_event : NULL;
}

static inline bool pmc_is_scheduled(struct kvm_pmc *pmc)
{
	struct perf_event *event = pmc_ready_event(pmc);

	return perf_event_is_here(event) && !(event->hw.state & PERF_HES_STOPPED);
}

static inline bool pmc_has_own_index(struct kvm_pmc *pmc)
{
	return pmc->perf_event->hw.idx == pmc->idx;
}

/* The guest's own DEBUGCTL has bits that the hardware must not get. */
static inline u64 vmx_pmu_v5_debugctl(struct kvm_vcpu *vcpu)
{
	return is_guest_mode(vcpu) ? 0 : vcpu_to_pmu(vcpu)->pebs.debugctl;
}

static inline u64 vmx_pmu_v5_emulated_debugctl(struct kvm_vcpu *vcpu)
{
	return vcpu_to_pmu(vcpu)->pebs.has.version_5 && !is_guest_mode(vcpu) ?
	       DEBUGCTLMSR_FREEZE_PERFMON_ON_PMI : 0;
}

static inline void vmx_pmu_v5_set_debugctl(struct kvm_vcpu *vcpu, u64 data)
{
	if (!is_guest_mode(vcpu))
		vcpu_to_pmu(vcpu)->pebs.debugctl = data & vmx_pmu_v5_emulated_debugctl(vcpu);
}

#endif /* __KVM_X86_VMX_PEBS_H */
