// SPDX-License-Identifier: GPL-2.0-only
/*
 * PEBS_DATA_CFG when a vCPU is restarted under a kernel that goes on running.
 *
 * Linux takes the register to be zero when it boots.  From then on it writes
 * it, and works out the size of a record, only when its own copy changes.
 *
 * At a wake-up from S3 the boot CPU keeps both the copy and the size, so it is
 * given its value back.  Userspace does not say that this reset is no reboot,
 * but the guest does: a kernel that boots asks CPUID about the PMU before it
 * sets up a DS area.
 *
 * On any CPU that it brings online, Linux keeps the copy and goes back to the
 * basic size, see intel_cpuc_prepare().  No value fits both, on bare metal
 * either.  So the entries are counted until the guest writes the register.
 */
#include <linux/kvm_host.h>

#include "pebs.h"

/* The guest is taken to know what the register holds. */
void kvm_pebs_settle_data_cfg(struct kvm_pmu *pmu)
{
	WRITE_ONCE(pmu->pebs.cached_data_cfg, pmu->pebs.data_cfg);
	pmu->pebs.restarted = false;
}

void kvm_pebs_set_data_cfg(struct kvm_pmu *pmu, struct msr_data *msr)
{
	pmu->pebs.data_cfg = msr->data;

	/* That is how userspace resets a register that it knows. */
	if (msr->host_initiated && !msr->data)
		pmu->pebs.restarted = true;
	else
		kvm_pebs_settle_data_cfg(pmu);
}
EXPORT_SYMBOL_FOR_KVM_INTERNAL(kvm_pebs_set_data_cfg);

static bool is_restarted_boot_cpu(struct kvm_vcpu *vcpu)
{
	return vcpu_to_pmu(vcpu)->pebs.restarted && kvm_vcpu_is_reset_bsp(vcpu);
}

void kvm_pebs_ds_area_written(struct kvm_vcpu *vcpu, bool host_initiated)
{
	struct kvm_pebs *pebs = &vcpu_to_pmu(vcpu)->pebs;

	if (host_initiated || !is_restarted_boot_cpu(vcpu))
		return;

	pebs->data_cfg = pebs->cached_data_cfg;
	pebs->restarted = false;
}
EXPORT_SYMBOL_FOR_KVM_INTERNAL(kvm_pebs_ds_area_written);

/* The guest has read leaf 0xA.  A boot concerns the unplugged vCPUs too. */
void kvm_pebs_enumerated(struct kvm_vcpu *vcpu)
{
	struct kvm_vcpu *each;
	unsigned long i;

	if (!is_restarted_boot_cpu(vcpu))
		return;

	kvm_for_each_vcpu(i, each, vcpu->kvm)
		WRITE_ONCE(vcpu_to_pmu(each)->pebs.cached_data_cfg, 0);
	vcpu_to_pmu(vcpu)->pebs.restarted = false;
}
