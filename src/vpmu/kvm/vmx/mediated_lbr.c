// SPDX-License-Identifier: GPL-2.0-only
/*
 * The LBRs on the mediated PMU.
 *
 * While the guest has a use for them, every entry is exchanged whenever the PMU
 * changes hands.  Perf has stopped recording by then, but it neither saves nor
 * clears its entries, and a call stack of the host's must survive.
 */
#include <linux/kvm_host.h>

#include "pebs.h"
#include "vmx.h"

static void exchange(struct kvm_vcpu *vcpu, u64 *old, const u64 *new)
{
	unsigned int i;
	u32 msr;

	for (i = 0; (msr = vmx_lbr_msr(vcpu, i)); i++) {
		rdmsrq(msr, old[i]);
		if (old[i] != new[i])
			vmx_lbr_write(msr, new[i]);
	}
}

void vmx_mediated_lbr_load(struct kvm_vcpu *vcpu)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);
	struct vmx_lbr_state *lbr = vcpu_to_lbr_state(vcpu);

	if (!lbr->wanted && !vmx_lbr_is_recording(vcpu) &&
	    !kvm_pebs_records_branches(vcpu_to_pmu(vcpu)))
		return;

	if (kvm_pebs_caps.arch_lbr && is_guest_mode(vcpu))
		vcpu->stat.lbr_withheld++;

	/* KVM restores this after each exit, and read it before perf had stopped. */
	vcpu->arch.host_debugctl &= ~DEBUGCTLMSR_LBR;

	exchange(vcpu, state->host_lbrs, lbr->saved);
	lbr->wanted = false;
	state->lbr_loaded = true;
}

void vmx_mediated_lbr_put(struct kvm_vcpu *vcpu)
{
	struct vmx_mediated *state = vcpu_to_mediated(vcpu);

	exchange(vcpu, vcpu_to_lbr_state(vcpu)->saved, state->host_lbrs);
	state->lbr_loaded = false;
}

/* An access to one entry is mostly followed by one to each of the others. */
bool vmx_mediated_lbr_access(struct kvm_vcpu *vcpu, struct msr_data *msr, bool read)
{
	struct vmx_lbr_state *lbr = vcpu_to_lbr_state(vcpu);
	unsigned int i;
	u32 index;

	for (i = 0; (index = vmx_lbr_msr(vcpu, i)); i++) {
		if (index != msr->index)
			continue;

		if (read)
			msr->data = lbr->saved[i];
		else
			lbr->saved[i] = msr->data;
		if (!msr->host_initiated) {
			lbr->wanted = true;
			vcpu_to_mediated(vcpu)->idle = false;
		}
		return true;
	}
	return false;
}
