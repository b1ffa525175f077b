// SPDX-License-Identifier: GPL-2.0-only
/*
 * A guest's Intel PT trace at VM entry and exit.
 *
 * The VMX controls are set for one entry at a time.  So no other entry can
 * fail for them, and a nested guest's VMCS never inherits them.  With them,
 * the CPU starts and stops the trace itself, translates its tables and its
 * output through the EPT, and leaves the VMCS's address and the host's CR3 out.
 */
#include <linux/bitfield.h>
#include <linux/kvm_host.h>

#include "pebs.h"
#include "smm.h"
#include "vmx.h"

#define EXEC_CONTROLS	(SECONDARY_EXEC_PT_USE_GPA | SECONDARY_EXEC_PT_CONCEAL_VMX)
#define ENTRY_CONTROLS	(VM_ENTRY_LOAD_IA32_RTIT_CTL | VM_ENTRY_PT_CONCEAL_PIP)
#define EXIT_CONTROLS	(VM_EXIT_CLEAR_IA32_RTIT_CTL | VM_EXIT_PT_CONCEAL_PIP)

/* In the qualification of an EPT violation or an APIC access. */
#define EXIT_ASYNCHRONOUS	BIT(16)

#define TOPA_END		BIT_ULL(0)
#define TOPA_SIZE		GENMASK_ULL(9, 6)
/* How many entries the CPU is taken to translate ahead of its output. */
#define TOPA_ENTRIES_AHEAD	8

/* The filters come last, and matter only if they are on. */
static int registers_in_use(struct vmx_pt *pt)
{
	return pt->ctl & (RTIT_CTL_CR3EN | RTIT_CTL_ADDR0) ? NR_PT_REGISTERS : PT_CR3_MATCH;
}

/* Perf remembers what it wrote, and does not write it again. */
static void restore_host(struct vmx_pt *pt, int count)
{
	while (count--)
		wrmsrq(vmx_pt_msrs[count], pt->host[count]);
}

/* A VMM can claim wider addresses than the CPU has, so a write may fault. */
static bool load_guest(struct vmx_pt *pt)
{
	int reg;

	for (reg = 0; reg < registers_in_use(pt); reg++) {
		rdmsrq(vmx_pt_msrs[reg], pt->host[reg]);
		if (wrmsrq_safe(vmx_pt_msrs[reg], pt->guest[reg])) {
			restore_host(pt, reg);
			return false;
		}
	}
	return true;
}

/* A debugger can trace without perf. */
static bool owns_hardware(struct vmx_pt *pt)
{
	u64 host_ctl;

	rdmsrq(MSR_IA32_RTIT_CTL, host_ctl);
	return pt->owner == current && !(host_ctl & RTIT_CTL_TRACEEN);
}

/* With TraceEn set, and interrupts off. */
void vmx_pt_enter(struct kvm_vcpu *vcpu)
{
	struct vcpu_vmx *vmx = to_vmx(vcpu);
	struct vmx_pt *pt = vcpu_to_pt(vcpu);

	if (vmx_pt_is_triggered(pt))
		pt->withheld = !owns_hardware(pt);
	if (pt->withheld)
		pt->guest[PT_STATUS] |= RTIT_STATUS_ERROR;
	if (pt->withheld || is_guest_mode(vcpu)) {
		vcpu->stat.pt_withheld++;
		return;
	}
	if (!vmx_pt_is_triggered(pt) || is_smm(vcpu))
		return;
	if (!load_guest(pt)) {
		pt->guest[PT_STATUS] |= RTIT_STATUS_ERROR;
		return;
	}

	pt->loaded = true;
	vmcs_write64(GUEST_IA32_RTIT_CTL, vmx_pt_hardware_ctl(pt->ctl));
	secondary_exec_controls_setbit(vmx, EXEC_CONTROLS);
	vm_entry_controls_setbit(vmx, ENTRY_CONTROLS);
	vm_exit_controls_setbit(vmx, EXIT_CONTROLS);
}

/* After an entry with ->loaded set. */
void vmx_pt_exit(struct kvm_vcpu *vcpu)
{
	struct vcpu_vmx *vmx = to_vmx(vcpu);
	struct vmx_pt *pt = vcpu_to_pt(vcpu);
	int reg;

	/* In the host, the guest's addresses would be physical ones. */
	if (unlikely(vmx->fail || vmx_get_exit_reason(vcpu).failed_vmentry))
		wrmsrq(MSR_IA32_RTIT_CTL, 0);

	for (reg = 0; reg < PT_CR3_MATCH; reg++)
		rdmsrq(vmx_pt_msrs[reg], pt->guest[reg]);
	restore_host(pt, registers_in_use(pt));

	pt->loaded = false;
	secondary_exec_controls_clearbit(vmx, EXEC_CONTROLS);
	vm_entry_controls_clearbit(vmx, ENTRY_CONTROLS);
	vm_exit_controls_clearbit(vmx, EXIT_CONTROLS);
}

/* Whether @gpa is in the next few entries of the table, or in their regions. */
static bool output_is_near(struct kvm_vcpu *vcpu, gpa_t gpa)
{
	struct vmx_pt *pt = vcpu_to_pt(vcpu);
	u32 mask = lower_32_bits(pt->guest[PT_OUTPUT_MASK]);
	gpa_t at = pt->guest[PT_OUTPUT_BASE];
	u64 entry;
	int i;

	if (!(pt->ctl & RTIT_CTL_TOPA))
		return gpa - at <= (mask | 0x7f);

	at += (mask >> 7) * sizeof(entry);
	for (i = 0; i < TOPA_ENTRIES_AHEAD; i++) {
		if (kvm_vcpu_read_guest(vcpu, at, &entry, sizeof(entry)))
			return gpa_to_gfn(at) == gpa_to_gfn(gpa);

		if (entry & TOPA_END) {
			at = entry & PAGE_MASK;
			continue;
		}
		if (gpa - (entry & PAGE_MASK) < PAGE_SIZE << FIELD_GET(TOPA_SIZE, entry))
			return true;
		at += sizeof(entry);
	}
	return false;
}

static bool is_memory(struct kvm_vcpu *vcpu, gpa_t gpa, bool write)
{
	struct kvm_memory_slot *slot = gfn_to_memslot(vcpu->kvm, gpa_to_gfn(gpa));

	return slot && slot->id < KVM_USER_MEM_SLOTS &&
	       !(write && (slot->flags & KVM_MEM_READONLY));
}

static bool exit_is_output_to_device(struct kvm_vcpu *vcpu)
{
	unsigned long qualification = vmx_get_exit_qual(vcpu);

	switch (vmx_get_exit_reason(vcpu).basic) {
	case EXIT_REASON_APIC_ACCESS:
		return qualification & EXIT_ASYNCHRONOUS;
	case EXIT_REASON_EPT_VIOLATION:
		/* PEBS is asynchronous too, and has a linear address. */
		return (qualification & EXIT_ASYNCHRONOUS) &&
		       !(qualification & EPT_VIOLATION_GVA_IS_VALID) &&
		       !is_memory(vcpu, vmcs_read64(GUEST_PHYSICAL_ADDRESS),
				  qualification & EPT_VIOLATION_ACC_WRITE);
	case EXIT_REASON_EPT_MISCONFIG:
		/* This exit does not say what made the access. */
		return output_is_near(vcpu, vmcs_read64(GUEST_PHYSICAL_ADDRESS));
	default:
		return false;
	}
}

/*
 * KVM would take such an exit for an instruction's access, and emulate that.
 * The trace gets the error that the CPU gives for restricted memory.  Returns
 * whether the exit has been handled.
 */
bool vmx_pt_stop_at_device(struct kvm_vcpu *vcpu)
{
	struct vmx_pt *pt = vcpu_to_pt(vcpu);

	if (!vmx_pt_is_triggered(pt) || is_guest_mode(vcpu) || is_smm(vcpu) ||
	    !exit_is_output_to_device(vcpu))
		return false;

	pt->guest[PT_STATUS] |= RTIT_STATUS_ERROR;
	return true;
}
