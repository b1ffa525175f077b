// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a host offers beyond stock KVM's PMU, and what a vCPU has taken.
 */
#include <linux/kvm_host.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include <asm/apic.h>

#include "capabilities.h"
#include "hooks.h"

#define DEFINE_SWITCH(name, code, in_full_pmu, help)	\
	static bool __ro_after_init name;		\
	module_param(name, bool, 0444);			\
	MODULE_PARM_DESC(name, help " (experimental)");
PEBSPROBE_SWITCHES(DEFINE_SWITCH)

#define FOLLOW_FULL_PMU(name, code, in_full_pmu, help)	\
	(name) |= full_pmu && (in_full_pmu);

static int refuse_to_set(const char *value, const struct kernel_param *kp)
{
	return -EPERM;
}

static const struct kernel_param_ops report_ops = {
	.set = refuse_to_set,
	.get = param_get_uint,
};

static unsigned int __ro_after_init pebs_vmx;
module_param_cb(pebs_vmx, &report_ops, &pebs_vmx, 0444);
MODULE_PARM_DESC(pebs_vmx, "Whether perf knows the CPU's PEBS to be EPT-friendly (read-only)");

static unsigned int pebsprobe_version = PEBSPROBE_MODULE_VERSION;
module_param_cb(pebsprobe_version, &report_ops, &pebsprobe_version, 0444);
MODULE_PARM_DESC(pebsprobe_version, "The version of pebsprobe's code (read-only)");

static void reserve_pt(struct kvm_vcpu *vcpu)
{
	if (!is_td_vcpu(vcpu))
		vmx_pt_reserve(vcpu);
}

/* What stock KVM has in another mode, or in a later series. */
static u64 __ro_after_init stock_lacks;

static u64 __init offer_older_lbr(u64 host_perf_cap)
{
#ifndef LACKS_enable_mediated_pmu
	if (cpu_feature_enabled(X86_FEATURE_ARCH_LBR))
		return 0;

	x86_perf_get_lbr(&vmx_lbr_caps);
	if (vmx_lbr_caps.nr && vmx_lbr_caps.nr <= VMX_MAX_NR_LBRS)
		return host_perf_cap & PERF_CAP_LBR_FMT;
#endif
	return 0;
}

/* Each parameter ends up saying what is in effect. */
void __init vmx_pebs_hardware_setup(struct kvm_x86_init_ops *ops)
{
	unsigned int extra_regs = vmx_extra_regs_setup();
	struct x86_pmu_capability host;
	u64 host_perf_cap = 0;
	bool arch_pebs;

	perf_get_x86_pmu_capability(&host);
	pebs_vmx = boot_cpu_has(X86_FEATURE_PEBS) && host.pebs_ept;

	if (boot_cpu_has(X86_FEATURE_PDCM))
		rdmsrq(MSR_IA32_PERF_CAPABILITIES, host_perf_cap);

	PEBSPROBE_SWITCHES(FOLLOW_FULL_PMU)
	kvm_pebs_caps = (struct kvm_pebs_caps){};

	arch_pebs = (host_perf_cap & PERF_CAP_PEBS_FORMAT) == PERF_CAP_ARCH_PEBS;
	if (arch_pebs) {
		kvm_pmu_cap.pebs_ept = enable_mediated_pmu && vmx_arch_pebs_setup();
		/* To a VMM, this bit stands for all that adaptive_pebs brings. */
		host_perf_cap |= PERF_CAP_PEBS_BASELINE;
		host_perf_cap &= ~PERF_CAP_OUTPUT_TO_PT;
	} else if (!boot_cpu_has(X86_FEATURE_PEBS)) {
		kvm_pmu_cap.pebs_ept = false;
	}

	/*
	 * The CPU can retry a record only after an EPT violation.  On a nested
	 * host, the records depend on a virtual PMU that perf cannot rely on.
	 */
	if (!enable_ept || boot_cpu_has(X86_FEATURE_HYPERVISOR))
		kvm_pmu_cap.pebs_ept = false;

	if (!vmx_pebs_supported() || host.version < 5 ||
	    !(host_perf_cap & PERF_CAP_PEBS_BASELINE))
		adaptive_pebs = false;

	/* Stock KVM has neither PEBS nor LBR there, so both must be asked for. */
	if (enable_mediated_pmu && adaptive_pebs)
		stock_lacks = (host_perf_cap & PERF_CAP_PEBS_MASK) | offer_older_lbr(host_perf_cap);
	else if (enable_mediated_pmu)
		kvm_pmu_cap.pebs_ept = false;
	if (adaptive_pebs)
		stock_lacks |= host_perf_cap & PERF_CAP_PEBS_TIMING_INFO & ~PERF_CAP_PEBS_MASK;

	offcore &= adaptive_pebs && (extra_regs & EXTRA_OFFCORE_REGS);
	frontend &= adaptive_pebs && (extra_regs & EXTRA_FRONTEND_REGS);
	topdown &= adaptive_pebs && (host_perf_cap & PERF_CAP_METRICS) &&
		   host.num_counters_fixed > KVM_SLOTS_COUNTER;
	arch_lbr = arch_lbr && enable_pmu && vmx_arch_lbr_setup(host_perf_cap);
	guest_pt = guest_pt && vmx_pt_setup();

	kvm_pebs_caps.latency = adaptive_pebs;
	kvm_pebs_caps.offcore = offcore;
	kvm_pebs_caps.offmodule = extra_regs & BIT(EXTRA_OFFCORE_2);
	kvm_pebs_caps.frontend = frontend;
	kvm_pebs_caps.topdown = topdown;
	kvm_pebs_caps.arch_lbr = arch_lbr;
	kvm_pebs_caps.arch_pebs = arch_pebs && adaptive_pebs;
	kvm_pebs_caps.pt = guest_pt;
	kvm_pebs_caps.host_output_to_pt = host_perf_cap & PERF_CAP_OUTPUT_TO_PT;
	kvm_pebs_caps.output_to_pt = guest_pt && adaptive_pebs && kvm_pebs_caps.host_output_to_pt;
	kvm_pebs_caps.host_x2apic = x2apic_enabled();
	kvm_pebs_caps.pre_run = guest_pt ? reserve_pt : NULL;
	if (guest_pt)
		ops->handle_intel_pt_intr = vmx_pt_handle_interrupt;
}

/*
 * vmx_get_perf_capabilities() leaves adaptive PEBS out, and names the conditions
 * for it.  pebs_plan_entry() meets them.
 */
u64 vmx_pebs_added_capabilities(void)
{
	return stock_lacks |
	       (adaptive_pebs ? PERF_CAP_PEBS_BASELINE : 0) |
	       (topdown ? PERF_CAP_METRICS : 0) |
	       (arch_lbr ? PERF_CAP_LBR_FMT : 0) |
	       (kvm_pebs_caps.output_to_pt ? PERF_CAP_OUTPUT_TO_PT : 0);
}

void vmx_pebs_init(struct kvm_vcpu *vcpu)
{
	/* A new vCPU has all that is offered.  What is experimental must be asked for. */
	vcpu->arch.perf_capabilities &= ~vmx_pebs_added_capabilities();
	vmx_pt_init(vcpu);
}

/* When the PMU is reset. */
void vmx_pebs_reset(struct kvm_vcpu *vcpu)
{
	if (is_td_vcpu(vcpu))
		return;

	vmx_pt_reset(vcpu);
	vmx_lbr_reset(vcpu);
}

/* When the vCPU has been made, and at each INIT. */
void vmx_pebs_vcpu_reset(struct kvm_vcpu *vcpu, bool init_event)
{
	struct vmx_pebs_state *state = &to_vmx(vcpu)->pebs;

	/* The mediated PMU has a store list of its own. */
	if (!init_event && !enable_mediated_pmu) {
		state->perf_status.index = MSR_CORE_PERF_GLOBAL_STATUS;
		vmcs_write64(VM_EXIT_MSR_STORE_ADDR, __pa(&state->perf_status));
	}
	vcpu_to_pmu(vcpu)->pebs.restarted = true;
	vmx_arch_lbr_stop(&state->lbr);
}

/*
 * PEBS is taken as offered, with or without the baseline bit.  Once it is
 * taken, no single bit of it can be cleared.  The metrics need the baseline,
 * and so does architectural PEBS.
 */
bool vmx_pebs_capabilities_are_valid(struct kvm_vcpu *vcpu, u64 perf_cap)
{
	/* The retire latency is in a field that a guest without the bit ignores. */
	u64 must_match = PERF_CAP_PEBS_MASK & ~PERF_CAP_PEBS_TIMING_INFO;

	if (!(vcpu->arch.perf_capabilities & PERF_CAP_PEBS_BASELINE) &&
	    !(perf_cap & PERF_CAP_METRICS) && !kvm_pebs_caps.arch_pebs)
		must_match &= ~PERF_CAP_PEBS_BASELINE;

	return !((perf_cap ^ kvm_caps.supported_perf_cap) & must_match);
}

void vmx_pebs_refresh(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 groups = PEBS_SAFE_GROUPS;

	pmu->pebs.has.pebs = pmu->pebs_enable_rsvd != U64_MAX;
	pmu->pebs.cached_data_cfg = 0;

	if (guest_pt && guest_cpuid_has_pt(vcpu))
		pmu->global_status_rsvd &= ~GLOBAL_STATUS_TRACE_TOPAPMI;
	if (arch_lbr)
		vmx_arch_lbr_refresh(vcpu);
	pmu->pebs.has.mediated = enable_mediated_pmu &&
				 (pmu->pebs.has.pebs || intel_pmu_lbr_is_enabled(vcpu) ||
				  guest_pt || kvm_pebs_caps.host_arch_pebs);
	if (to_vmx(vcpu)->lbr_desc.records.nr == VMX_MAX_NR_LBRS)
		groups |= PEBS_LBR_GROUP | PEBS_LBR_DEPTH;
	pmu->pebs_data_cfg_rsvd |= ~groups;

	if (pmu->version < 2 || pmu->pebs_data_cfg_rsvd == U64_MAX)
		return;

	if ((vcpu->arch.perf_capabilities & PERF_CAP_METRICS) &&
	    pmu->nr_arch_fixed_counters == KVM_SLOTS_COUNTER)
		vmx_topdown_refresh(pmu);
	if (vcpu->arch.perf_capabilities & PERF_CAP_OUTPUT_TO_PT) {
		pmu->pebs.has.output_to_pt = true;
		pmu->pebs_enable_rsvd &= ~(PEBS_ENABLE_INTERRUPT | PEBS_ENABLE_TO_PT);
	}
	vmx_extra_regs_refresh(pmu);
	vmx_pmu_v5_refresh(vcpu);
	if (enable_mediated_pmu && kvm_pebs_caps.arch_pebs)
		vmx_arch_pebs_refresh(vcpu);
}
