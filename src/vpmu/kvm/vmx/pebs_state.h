/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __KVM_X86_VMX_PEBS_STATE_H
#define __KVM_X86_VMX_PEBS_STATE_H

#include <asm/vmx.h>

#include "lbr.h"
#include "mediated.h"
#include "pt.h"

/* Our part of struct vcpu_vmx. */
struct vmx_pebs_state {
	/* The store list of vmcs01, in use while PEBS counters run. */
	struct vmx_msr_entry perf_status;
	struct vmx_pt pt;
	struct vmx_lbr_state lbr;
	struct vmx_mediated mediated;
};

#endif /* __KVM_X86_VMX_PEBS_STATE_H */
