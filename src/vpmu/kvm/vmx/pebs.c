// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a host offers beyond stock KVM's PMU, and what a vCPU has taken.
 */
#include <linux/kvm_host.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include "capabilities.h"
#include "lbr.h"
#include "pebs.h"
#include "vmx.h"

#define PEBSPROBE_VERSION	2

/* In PERF_CAPABILITIES, on a CPU whose records do not go through the DS area. */
#define ARCH_PEBS_FORMAT	PERF_CAP_PEBS_FORMAT

static bool __ro_after_init adaptive_pebs;
module_param(adaptive_pebs, bool, 0444);
MODULE_PARM_DESC(adaptive_pebs, "Offer adaptive PEBS and load latency (experimental)");

static bool __ro_after_init offcore;
module_param(offcore, bool, 0444);
MODULE_PARM_DESC(offcore, "With adaptive PEBS, offer off-core response events (experimental)");

static bool __ro_after_init frontend;
module_param(frontend, bool, 0444);
MODULE_PARM_DESC(frontend, "With adaptive PEBS, offer front-end events (experimental)");

static bool __ro_after_init topdown;
module_param(topdown, bool, 0444);
MODULE_PARM_DESC(topdown, "With adaptive PEBS, offer the top-down metrics (experimental)");

static bool __ro_after_init arch_lbr;
module_param(arch_lbr, bool, 0444);
MODULE_PARM_DESC(arch_lbr, "Offer architectural LBR (experimental)");

/* Not part of full_pmu, since QEMU's "-cpu host" takes PT unasked. */
static bool __ro_after_init guest_pt;
module_param(guest_pt, bool, 0444);
MODULE_PARM_DESC(guest_pt, "Offer Intel PT, and with adaptive PEBS its output to PT (experimental)");

static bool __ro_after_init full_pmu;
module_param(full_pmu, bool, 0444);
MODULE_PARM_DESC(full_pmu, "Offer every experimental PMU feature that the host has, except PT");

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

static unsigned int pebsprobe_version = PEBSPROBE_VERSION;
module_param_cb(pebsprobe_version, &report_ops, &pebsprobe_version, 0444);
MODULE_PARM_DESC(pebsprobe_version, "The version of pebsprobe's code (read-only)");

/* Each parameter ends up saying what is in effect. */
void __init vmx_pebs_hardware_setup(void)
{
	unsigned int extra_regs = vmx_extra_regs_setup();
	struct x86_pmu_capability host;
	u64 host_perf_cap = 0;

	perf_get_x86_pmu_capability(&host);
	pebs_vmx = boot_cpu_has(X86_FEATURE_PEBS) && host.pebs_ept;

	if (boot_cpu_has(X86_FEATURE_PDCM))
		rdmsrq(MSR_IA32_PERF_CAPABILITIES, host_perf_cap);

	if (full_pmu) {
		adaptive_pebs = true;
		offcore = true;
		frontend = true;
		topdown = true;
		arch_lbr = true;
	}

	/* Both change who owns the hardware, on which all of this relies. */
	if (enable_mediated_pmu ||
	    (host_perf_cap & PERF_CAP_PEBS_FORMAT) == ARCH_PEBS_FORMAT) {
		adaptive_pebs = false;
		arch_lbr = false;
		guest_pt = false;
	}

	if (!vmx_pebs_supported() || host.version < 5 ||
	    !(host_perf_cap & PERF_CAP_PEBS_BASELINE))
		adaptive_pebs = false;

	offcore &= adaptive_pebs && (extra_regs & EXTRA_OFFCORE_REGS);
	frontend &= adaptive_pebs && (extra_regs & EXTRA_FRONTEND_REGS);
	topdown &= adaptive_pebs && (host_perf_cap & PERF_CAP_METRICS) &&
		   host.num_counters_fixed > KVM_SLOTS_COUNTER;
	arch_lbr = arch_lbr && enable_pmu && vmx_arch_lbr_setup(host_perf_cap);
	guest_pt = guest_pt && vmx_pt_setup();

	kvm_caps.has_pebs_latency = adaptive_pebs;
	kvm_caps.has_offcore = offcore;
	kvm_caps.has_frontend = frontend;
	kvm_caps.has_topdown = topdown;
	kvm_caps.has_arch_lbr = arch_lbr;
	kvm_caps.has_pt = guest_pt;
	kvm_caps.has_pebs_to_pt = guest_pt && adaptive_pebs &&
				  (host_perf_cap & PERF_CAP_OUTPUT_TO_PT);
}

static u64 added_pebs_capabilities(void)
{
	return (adaptive_pebs ? PERF_CAP_PEBS_BASELINE : 0) |
	       (topdown ? PERF_CAP_METRICS : 0) |
	       (kvm_caps.has_pebs_to_pt ? PERF_CAP_OUTPUT_TO_PT : 0);
}

u64 __init vmx_pebs_adjust_capabilities(u64 perf_cap)
{
	return perf_cap | added_pebs_capabilities();
}

/* A new vCPU has all that is offered.  What is experimental must be asked for. */
void vmx_pebs_init(struct kvm_vcpu *vcpu)
{
	vcpu->arch.perf_capabilities &= ~added_pebs_capabilities();
	if (arch_lbr)
		vcpu->arch.perf_capabilities &= ~PERF_CAP_LBR_FMT;
}

/*
 * PEBS is taken as offered, with or without the baseline bit.  Once it is
 * taken, no single bit of it can be cleared.
 */
bool vmx_pebs_capabilities_are_valid(struct kvm_vcpu *vcpu, u64 perf_cap)
{
	/* The retire latency is in a field that a guest without the bit ignores. */
	u64 must_match = PERF_CAP_PEBS_MASK & ~PERF_CAP_PEBS_TIMING_INFO;

	if (!(vcpu->arch.perf_capabilities & PERF_CAP_PEBS_BASELINE))
		must_match &= ~PERF_CAP_PEBS_BASELINE;

	return !((perf_cap ^ kvm_caps.supported_perf_cap) & must_match);
}

/* A guest that sees the metrics' bit uses them, so it must have all they need. */
bool vmx_topdown_capabilities_are_valid(struct kvm_vcpu *vcpu, u64 perf_cap)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);

	return !(perf_cap & PERF_CAP_METRICS) ||
	       ((perf_cap & PERF_CAP_PEBS_FORMAT) && (perf_cap & PERF_CAP_PEBS_BASELINE) &&
		pmu->nr_arch_fixed_counters >= KVM_SLOTS_COUNTER);
}

void vmx_pebs_refresh(struct kvm_vcpu *vcpu)
{
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	u64 groups = PEBS_SAFE_GROUPS;

	pmu->pebs.offered = pmu->pebs_enable_rsvd != U64_MAX;
	pmu->pebs.cached_data_cfg = 0;

	if (guest_pt && guest_cpuid_has_pt(vcpu))
		pmu->global_status_rsvd &= ~GLOBAL_STATUS_TRACE_TOPAPMI;
	if (arch_lbr)
		vmx_arch_lbr_refresh(vcpu);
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
}
