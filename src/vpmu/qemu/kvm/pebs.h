/*
 * Intel PEBS for KVM guests.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef QEMU_KVM_PEBS_H
#define QEMU_KVM_PEBS_H

#include "cpu.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "pebs-abi.h"

#if QEMU_VERSION_MAJOR >= 10
#include "system/kvm.h"
#else
#include "sysemu/kvm.h"
#endif

#define PERF_CAP_PEBS_RECORD_FORMAT 0xf00
#define PERF_CAP_PEBS_ADAPTIVE      BIT(14)
#define PERF_CAP_METRICS            BIT(15)
#define PERF_CAP_OUTPUT_TO_PT       BIT(16)

/* KVM gives architectural LBR by this format, and then fills in CPUID. */
static inline bool perf_cap_is_arch_lbr(uint64_t capabilities)
{
    return (capabilities & PERF_CAP_LBR_FMT) == PERF_CAP_LBR_FMT;
}

/* The same goes for architectural PEBS. */
static inline bool perf_cap_is_arch_pebs(uint64_t capabilities)
{
    return !(~capabilities & PERF_CAP_PEBS_RECORD_FORMAT);
}

static inline uint64_t x86_perf_capabilities(X86CPU *cpu)
{
    return cpu->enable_pmu ? cpu->env.features[FEAT_PERF_CAPABILITIES] : 0;
}

/* By pebs=on, or by migratable=off. */
static inline bool x86_has_pebs(X86CPU *cpu)
{
    return x86_perf_capabilities(cpu) & PERF_CAP_PEBS_RECORD_FORMAT;
}

/* pebs-cpu.c */
bool kvm_pebs_expand_features(X86CPU *cpu, Error **errp);

/* Inline, since a QEMU without KVM has none of our other files. */
static inline bool x86_pebs_expand_features(X86CPU *cpu, Error **errp)
{
    if (!cpu->enable_pebs) {
        return true;
    }
    if (!kvm_enabled()) {
        error_setg(errp, "pebs=on needs KVM");
        return false;
    }
    return kvm_pebs_expand_features(cpu, errp);
}

/* After a CPU's state has come from a stream. */
static inline bool x86_pebs_check_loaded(X86CPU *cpu)
{
    if (cpu->enable_pebs && !cpu->pebs.loaded) {
        error_report("pebs=on, but the source sent no PEBS state");
        return false;
    }
    return true;
}

/* pebs-msrs.c */
void kvm_pebs_init_vcpu(X86CPU *cpu);
void kvm_pebs_reset_vcpu(X86CPU *cpu);
int kvm_pebs_get(X86CPU *cpu);
/* After the architectural counters, and before the pending events. */
int kvm_pebs_put(X86CPU *cpu);

/* pebs-migration.c */
extern const VMStateDescription vmstate_pebs;
void kvm_pebs_register_abi(void);

#endif
