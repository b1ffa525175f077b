// SPDX-License-Identifier: GPL-2.0-only
/*
 * The VM exits of a guest's PEBS interrupt handler and of its task switches,
 * handled with interrupts still off.  Whatever might sleep or fault is left to
 * the ordinary path, and so is any work that these accesses request.
 */
#include <linux/kvm_host.h>

#include "lapic.h"
#include "pebs.h"
#include "trace.h"

/* Reading or writing a counter that perf keeps takes a mutex. */
static bool perf_keeps_a_count(struct kvm_pmu *pmu)
{
	return pmu->pebs.ready & ~pmu->pebs.reserved;
}

static bool write_is_atomic(struct kvm_pmu *pmu, u32 msr)
{
	switch (msr) {
	case MSR_CORE_PERF_GLOBAL_CTRL:
	case MSR_CORE_PERF_GLOBAL_OVF_CTRL:
	case MSR_CORE_PERF_FIXED_CTR_CTRL:
	case MSR_P6_EVNTSEL0 ... MSR_P6_EVNTSEL0 + KVM_MAX_NR_GP_COUNTERS - 1:
		return true;
	case MSR_IA32_PEBS_ENABLE:
		/* It may have to create the LBR event. */
		return !(pmu->pebs.data_cfg & PEBS_LBR_GROUP);
	case MSR_IA32_PMC0 ... MSR_IA32_PMC0 + KVM_MAX_NR_GP_COUNTERS - 1:
	case MSR_CORE_PERF_FIXED_CTR0 ... MSR_CORE_PERF_FIXED_CTR3:
		return !perf_keeps_a_count(pmu);
	default:
		return false;
	}
}

static fastpath_t complete_access(struct kvm_vcpu *vcpu)
{
	int done;

	/* Counting the instruction consults the event filter. */
	kvm_vcpu_srcu_read_lock(vcpu);
	done = kvm_skip_emulated_instruction(vcpu);
	kvm_vcpu_srcu_read_unlock(vcpu);

	return done ? EXIT_FASTPATH_REENTER_GUEST : EXIT_FASTPATH_EXIT_USERSPACE;
}

static fastpath_t complete_read(struct kvm_vcpu *vcpu, u64 data)
{
	kvm_eax_write(vcpu, lower_32_bits(data));
	kvm_edx_write(vcpu, upper_32_bits(data));
	return complete_access(vcpu);
}

fastpath_t kvm_pebs_fastpath_wrmsr(struct kvm_vcpu *vcpu)
{
	struct msr_data msr = {
		.index = kvm_ecx_read(vcpu),
		.data = kvm_read_edx_eax(vcpu),
	};

	if (msr.index == MSR_X2APIC_LVTPC) {
		if (kvm_x2apic_msr_write(vcpu, msr.index, msr.data))
			return EXIT_FASTPATH_NONE;
	} else if (!write_is_atomic(vcpu_to_pmu(vcpu), msr.index)) {
		return handle_fastpath_wrmsr(vcpu);
	} else if (!kvm_msr_allowed(vcpu, msr.index, KVM_MSR_FILTER_WRITE) ||
		   !kvm_pmu_is_valid_msr(vcpu, msr.index) ||
		   kvm_pmu_set_msr(vcpu, &msr)) {
		return EXIT_FASTPATH_NONE;
	}

	trace_kvm_msr_write(msr.index, msr.data);
	return complete_access(vcpu);
}
EXPORT_SYMBOL_FOR_KVM_INTERNAL(kvm_pebs_fastpath_wrmsr);

fastpath_t kvm_pebs_fastpath_rdmsr(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u32 msr = kvm_ecx_read(vcpu);

	if (msr != MSR_CORE_PERF_GLOBAL_STATUS ||
	    !kvm_pmu_has_perf_global_ctrl(pmu) ||
	    !kvm_msr_allowed(vcpu, msr, KVM_MSR_FILTER_READ))
		return EXIT_FASTPATH_NONE;

	trace_kvm_msr_read(msr, pmu->global_status);
	return complete_read(vcpu, pmu->global_status);
}
EXPORT_SYMBOL_FOR_KVM_INTERNAL(kvm_pebs_fastpath_rdmsr);

fastpath_t kvm_pebs_fastpath_rdpmc(struct kvm_vcpu *vcpu)
{
	u64 data;

	if (perf_keeps_a_count(vcpu_to_pmu(vcpu)) ||
	    kvm_pmu_rdpmc(vcpu, kvm_ecx_read(vcpu), &data))
		return EXIT_FASTPATH_NONE;

	return complete_read(vcpu, data);
}
EXPORT_SYMBOL_FOR_KVM_INTERNAL(kvm_pebs_fastpath_rdpmc);
