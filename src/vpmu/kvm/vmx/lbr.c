// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether the LBRs hold nothing but a vCPU's own branches.
 *
 * While the vCPU's LBR event is active on a CPU, perf records none of the
 * host's branches there.  But it may leave earlier ones in place, both when
 * the event is made and when the thread comes back from a task switch.  So a
 * vCPU owns the LBRs only if its event is active on this CPU, and KVM has
 * written every one of them since either happened.
 *
 * What KVM writes is what it read just before the task switch, or else zeros.
 * The preempt notifiers come too late for that: by then perf has let the
 * host's events record again.
 */
#include <linux/kvm_host.h>
#include <linux/perf_event.h>

#include "lbr.h"
#include "pebs.h"
#include "vmx.h"

/* One thread can run several vCPUs, and any of them can record. */
static DEFINE_PER_CPU(struct kvm_vcpu *, last_lbr_vcpu);

/* The MSR that goes with ->saved[@i], or 0 after the last. */
u32 vmx_lbr_msr(struct kvm_vcpu *vcpu, unsigned int i)
{
	const struct x86_pmu_lbr *records = &to_vmx(vcpu)->lbr_desc.records;

	if (!kvm_pebs_caps.arch_lbr) {
		if (i < 2)
			return i ? MSR_LBR_TOS : MSR_LBR_SELECT;
		i -= 2;
	}

	if (i < records->nr)
		return records->from + i;

	i -= records->nr;
	if (i < records->nr)
		return records->to + i;

	i -= records->nr;
	return records->info && i < records->nr ? records->info + i : 0;
}

/* Some CPUs refuse the FROM values that they recorded themselves. */
void vmx_lbr_write(u32 msr, u64 value)
{
	if (wrmsrq_safe(msr, value))
		wrmsrq(msr, 0);
}

static bool still_loaded(struct kvm_vcpu *vcpu, unsigned long switches)
{
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);
	struct lbr_desc *lbr = &to_vmx(vcpu)->lbr_desc;

	return state->loaded && state->switches == switches &&
	       __this_cpu_read(last_lbr_vcpu) == vcpu &&
	       perf_event_is_here(lbr->event);
}

static void save_before_switch(struct perf_event *event,
			       struct perf_sample_data *data, struct pt_regs *regs)
{
	struct kvm_vcpu *vcpu = event->overflow_handler_context;
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);
	unsigned int i;
	u32 msr;

	/* The scheduler has counted this switch already. */
	if (!still_loaded(vcpu, current->nvcsw + current->nivcsw - 1))
		return;

	for (i = 0; (msr = vmx_lbr_msr(vcpu, i)); i++)
		rdmsrq(msr, state->saved[i]);
}

/* Interrupts must be off.  The vCPU may see the LBRs only if this is true. */
bool vmx_lbr_claim(struct kvm_vcpu *vcpu)
{
	unsigned long switches = current->nvcsw + current->nivcsw;
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);
	struct lbr_desc *lbr = &to_vmx(vcpu)->lbr_desc;
	unsigned int i;
	u32 msr;

	lockdep_assert_irqs_disabled();

	if (is_guest_mode(vcpu))
		return false;
	if (still_loaded(vcpu, switches))
		return true;

	__this_cpu_write(last_lbr_vcpu, vcpu);
	state->loaded = false;
	if (!perf_event_is_here(lbr->event))
		return false;

	for (i = 0; (msr = vmx_lbr_msr(vcpu, i)); i++)
		vmx_lbr_write(msr, state->saved[i]);

	memset(state->saved, 0, sizeof(state->saved));
	state->switches = switches;
	state->loaded = true;
	return true;
}

/* Whether the guest has them on, frozen or not. */
bool vmx_lbr_is_recording(struct kvm_vcpu *vcpu)
{
	if (kvm_pebs_caps.arch_lbr)
		return vcpu_to_lbr_state(vcpu)->ctl & ARCH_LBR_CTL_LBREN;

	return (vmx_guest_debugctl_read() | vmx_pmu_v5_debugctl(vcpu)) & DEBUGCTLMSR_LBR;
}

/* The host may have displaced or refused the event, or the thread has changed. */
static void regain_event(struct kvm_vcpu *vcpu)
{
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);
	struct lbr_desc *lbr = &to_vmx(vcpu)->lbr_desc;

	if (intel_pmu_create_guest_lbr_event(vcpu) ||
	    lbr->event->state != PERF_EVENT_STATE_ERROR)
		return;

	/* The host may have recorded since, with no VM entry to notice it. */
	state->loaded = false;
	perf_event_enable(lbr->event);
}

/*
 * Returns whether to keep the event.  A guest stops its LBRs for a moment at
 * each interrupt and whenever it changes a counter, so one look is not enough.
 */
bool vmx_lbr_review(struct kvm_vcpu *vcpu)
{
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);
	struct kvm_pmu *pmu = vcpu_to_pmu(vcpu);
	bool was_wanted = state->wanted;

	if (enable_mediated_pmu || !intel_pmu_lbr_is_enabled(vcpu))
		return false;

	state->wanted = vmx_lbr_is_recording(vcpu) || kvm_pebs_records_branches(pmu);
	if (state->wanted)
		regain_event(vcpu);
	else if (!was_wanted && !test_bit(INTEL_PMC_IDX_FIXED_VLBR, pmu->pmc_in_use))
		return false;

	kvm_pmu_schedule_review(pmu);
	return true;
}

/* Before each VM entry of a vCPU that has LBR. */
void vmx_lbr_enter(struct kvm_vcpu *vcpu)
{
	bool owner = false;

#ifdef LACKS_host_debugctl
	/*
	 * This KVM reads DEBUGCTL when it loads the vCPU, and writes that back
	 * after each exit.  It would restart the host's recording, which perf
	 * has stopped for the guest since.  Commit 189ecdb3e112 mends that.
	 */
	to_vmx(vcpu)->host_debugctlmsr = get_debugctlmsr();
#endif

	/* The LBR MSRs are never passed through to a nested guest. */
	if (!is_guest_mode(vcpu)) {
		if (vcpu_to_pmu(vcpu)->pebs.has.version_5)
			vmx_pmu_v5_sync_debugctl(vcpu);
		vmx_passthrough_lbr_msrs(vcpu);
		owner = to_vmx(vcpu)->lbr_desc.msr_passthrough;
	}

	if (kvm_pebs_caps.arch_lbr)
		vmx_arch_lbr_enter(vcpu, owner);
	if (owner)
		return;

	if (vmx_lbr_is_recording(vcpu))
		vcpu->stat.lbr_withheld++;
	else if (!kvm_pebs_records_branches(vcpu_to_pmu(vcpu)))
		return;
	kvm_pmu_schedule_review(vcpu_to_pmu(vcpu));
}

/* Without the switch event, the guest's branches are lost at each task switch. */
void vmx_lbr_event_created(struct kvm_vcpu *vcpu)
{
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period = 1,
		.pinned = true,
	};
	struct perf_event *event;

	kvm_pmu_schedule_review(vcpu_to_pmu(vcpu));
	if (state->switch_event)
		return;

	event = perf_event_create_kernel_counter(&attr, -1, current,
						 save_before_switch, vcpu);
	if (!IS_ERR(event))
		state->switch_event = event;
}

static void release_switch_event(struct vmx_lbr_state *state)
{
	if (state->switch_event)
		perf_event_release_kernel(state->switch_event);
	state->switch_event = NULL;
}

/*
 * Called before the LBR event is freed, which another thread's handler could
 * still be looking at.  Otherwise the switch event stays, since making one can
 * patch the kernel's text, and a guest must not cause that at will.
 */
void vmx_lbr_event_released(struct kvm_vcpu *vcpu)
{
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);

	state->loaded = false;
	if (state->switch_event && state->switch_event->hw.target != current)
		release_switch_event(state);
}

void vmx_lbr_reset(struct kvm_vcpu *vcpu)
{
	struct vmx_lbr_state *state = vcpu_to_lbr_state(vcpu);

	release_switch_event(state);
	memset(state, 0, sizeof(*state));
}
