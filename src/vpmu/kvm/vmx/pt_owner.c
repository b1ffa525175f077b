// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether Intel PT is a vCPU's or the host's.
 *
 * A VM entry that loads RTIT_CTL fails if the host is tracing, and the host's
 * NMI handler can restart a trace that KVM has stopped.  So KVM never stops
 * one.  It holds a disabled PT event on the vCPU's thread.  Perf then refuses
 * any other on that thread, and any for a whole CPU; and while there is one of
 * those, it refuses ours.  Whoever comes first keeps the hardware.
 */
#include <linux/fs.h>
#include <linux/kvm_host.h>
#include <linux/perf_event.h>

#include "pebs.h"
#include "vmx.h"

#define PMU_NAME	"intel_pt"

/* A guest stops its trace at every task switch, and making an event is slow. */
#define EXPIRY_JIFFIES	HZ

static u32 __ro_after_init pmu_type;

/* Perf numbers this PMU at boot, and has no other way to tell a module. */
bool __init vmx_pt_find_pmu(void)
{
	struct file *file;
	char text[16] = "";
	loff_t position = 0;

	file = filp_open("/sys/bus/event_source/devices/" PMU_NAME "/type", O_RDONLY, 0);
	if (IS_ERR(file))
		return false;

	kernel_read(file, text, sizeof(text) - 1, &position);
	filp_close(file, NULL);
	return !kstrtou32(text, 10, &pmu_type);
}

static void drop_reservation(struct vmx_pt *pt)
{
	WRITE_ONCE(pt->owner, NULL);
	if (pt->reservation)
		perf_event_release_kernel(pt->reservation);
	pt->reservation = NULL;
}

static void take_reservation(struct vmx_pt *pt)
{
	struct perf_event_attr attr = {
		.type = pmu_type,
		.size = sizeof(attr),
		.disabled = true,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return;

	pt->reservation = event;
	if (!strcmp(event->pmu->name, PMU_NAME))
		WRITE_ONCE(pt->owner, current);
}

static void expire(struct work_struct *work)
{
	struct vmx_pt *pt = container_of(to_delayed_work(work), struct vmx_pt, expiry);

	guard(mutex)(&pt->mutex);
	if (!(pt->ctl & RTIT_CTL_TRACEEN))
		drop_reservation(pt);
}

void vmx_pt_init(struct kvm_vcpu *vcpu)
{
	struct vmx_pt *pt = vcpu_to_pt(vcpu);

	mutex_init(&pt->mutex);
	INIT_DELAYED_WORK(&pt->expiry, expire);
}

void vmx_pt_set_ctl(struct kvm_vcpu *vcpu, u64 ctl)
{
	struct vmx_pt *pt = vcpu_to_pt(vcpu);

	guard(mutex)(&pt->mutex);
	if (pt->ctl & ~ctl & RTIT_CTL_TRACEEN) {
		pt->withheld = false;
		if (pt->reservation)
			mod_delayed_work(system_power_efficient_wq, &pt->expiry, EXPIRY_JIFFIES);
	}
	pt->ctl = ctl;
}

/* On the thread that is about to run the vCPU, which a VMM may have changed. */
void vmx_pt_reserve(struct kvm_vcpu *vcpu)
{
	struct vmx_pt *pt = vcpu_to_pt(vcpu);

	if (!vmx_pt_is_triggered(pt) || pt->owner == current)
		return;

	guard(mutex)(&pt->mutex);
	drop_reservation(pt);
	take_reservation(pt);
}

void vmx_pt_release(struct kvm_vcpu *vcpu)
{
	struct vmx_pt *pt = vcpu_to_pt(vcpu);

	cancel_delayed_work_sync(&pt->expiry);
	drop_reservation(pt);
	pt->ctl = 0;
	pt->withheld = false;
}

/*
 * The host has no trace on a thread that holds a reservation.  So the interrupt
 * is the guest's even if it has skidded past a VM exit.
 */
unsigned int vmx_pt_handle_interrupt(void)
{
	struct kvm_vcpu *vcpu = kvm_get_running_vcpu();

	if (!vcpu || is_td_vcpu(vcpu) || READ_ONCE(vcpu_to_pt(vcpu)->owner) != current)
		return 0;

	__set_bit(GLOBAL_STATUS_TRACE_TOPAPMI_BIT,
		  (unsigned long *)&vcpu_to_pmu(vcpu)->global_status);
	kvm_make_request(KVM_REQ_PMI, vcpu);
	return 1;
}
