/*
 * The "pebs" property of the CPU.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/qdev-properties.h"
#include "pebs.h"
#include "host-cpu.h"
#include "kvm_i386.h"

#define PMU_LEAF 0xa
#define LBR_LEAF 0x1c
#define PMU_EXTENSION_LEAF 0x23

/* KVM wants the host's model, since the guest drives the real counters. */
static bool adopt_from_host(X86CPU *cpu, const char *name, int value,
                            Error **errp)
{
    Object *obj = OBJECT(cpu);

    if (qdev_find_global_prop(obj, name) &&
        object_property_get_int(obj, name, &error_abort) != value) {
        error_setg(errp, "pebs=on needs the host's CPU %s, which is %d",
                   name, value);
        return false;
    }
    return object_property_set_int(obj, name, value, errp);
}

static bool add_features(CPUX86State *env, FeatureWord word, uint64_t bits,
                         Error **errp)
{
    if (bits & env->user_features[word] & ~env->features[word]) {
        error_setg(errp, "pebs=on needs ds, dtes64 and pdcm");
        return false;
    }
    env->features[word] |= bits;
    return true;
}

bool kvm_pebs_expand_features(X86CPU *cpu, Error **errp)
{
    CPUX86State *env = &cpu->env;
    char vendor[CPUID_VENDOR_SZ + 1];
    uint64_t offered;
    int family, model;

    if (!cpu->enable_pmu) {
        error_setg(errp, "pebs=on needs pmu=on");
        return false;
    }
    offered = kvm_arch_get_supported_msr_feature(kvm_state,
                                                 MSR_IA32_PERF_CAPABILITIES);
    if (!(offered & PERF_CAP_PEBS_RECORD_FORMAT)) {
        error_setg(errp, "pebs=on, but KVM offers no PEBS on this host");
        return false;
    }
    if (env->cpuid_level < PMU_LEAF) {
        error_setg(errp, "pebs=on needs CPUID leaf 0xA, which level hides");
        return false;
    }
    env->cpuid_min_level = MAX(env->cpuid_min_level, PMU_LEAF);

    /* LBR comes with it, unless lbr-fmt says otherwise later. */
    offered &= POOL_CAPABILITY_BITS;
    if (perf_cap_is_arch_lbr(offered)) {
        env->cpuid_min_level = MAX(env->cpuid_min_level, LBR_LEAF);
    }
    if (perf_cap_is_arch_pebs(offered)) {
        env->cpuid_min_level = MAX(env->cpuid_min_level, PMU_EXTENSION_LEAF);
    }
    host_cpu_vendor_fms(vendor, &family, &model, NULL);
    return add_features(env, FEAT_1_EDX, CPUID_DTS, errp) &&
           add_features(env, FEAT_1_ECX, CPUID_EXT_DTES64 | CPUID_EXT_PDCM,
                        errp) &&
           add_features(env, FEAT_PERF_CAPABILITIES, offered, errp) &&
           adopt_from_host(cpu, "family", family, errp) &&
           adopt_from_host(cpu, "model", model, errp);
}
