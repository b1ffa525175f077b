/*
 * What a guest with PEBS adds to the migration stream.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "migration/qemu-file-types.h"
#include "migration/register.h"
#include "migration/vmstate.h"
#include "pebs.h"

/*
 * What a guest learns once, when it boots.  All of it comes from the host, so
 * two equal command lines do not make it equal.  It goes at the head of the
 * stream: a mismatch then shows before any RAM is copied, and before a switch
 * to post-copy, after which the source could not take the guest back.
 */
static void abi_describe(uint32_t *abi)
{
    X86CPU *cpu = X86_CPU(first_cpu);
    CPUX86State *env = &cpu->env;
    uint32_t unused;

    abi[POOL_CPU] = env->cpuid_version & POOL_CPU_BITS;
    abi[POOL_CAPABILITIES] = x86_perf_capabilities(cpu) & POOL_CAPABILITY_BITS;
    cpu_x86_cpuid(env, 0xa, 0, &abi[POOL_COUNTERS], &unused, &unused,
                  &abi[POOL_FIXED_COUNTERS]);
    abi[POOL_LOAD_LATENCY] = cpu->pebs_has.ld_lat;
    abi[POOL_EXTRA_REGISTERS] =
        (cpu->pebs_has.offcore || cpu->pebs_has.offmodule ?
         POOL_EXTRA_OFFCORE : 0) |
        (cpu->pebs_has.frontend ? POOL_EXTRA_FRONTEND : 0);
    abi[POOL_PT] = !!(env->features[FEAT_7_0_EBX] & CPUID_7_0_EBX_INTEL_PT);
}

#if QEMU_VERSION_MAJOR * 100 + QEMU_VERSION_MINOR >= 901
static int abi_save(QEMUFile *f, void *opaque, Error **errp)
#else
static int abi_save(QEMUFile *f, void *opaque)
#endif
{
    uint32_t abi[POOL_FIELD_COUNT];
    int i;

    abi_describe(abi);
    for (i = 0; i < ARRAY_SIZE(abi); i++) {
        qemu_put_be32(f, abi[i]);
    }
    return 0;
}

static int abi_load(QEMUFile *f, void *opaque, int version_id)
{
    uint32_t abi[POOL_FIELD_COUNT];
    int i;

    abi_describe(abi);
    for (i = 0; i < ARRAY_SIZE(abi); i++) {
        uint32_t theirs = qemu_get_be32(f);

        if (!pool_value_fits(i, theirs, abi[i])) {
            error_report("The guest's PEBS does not fit here: %s 0x%x at the "
                         "source, 0x%x here", pool_field_name(i), theirs,
                         abi[i]);
            return -EINVAL;
        }
    }
    return 0;
}

/* A destination whose guest has no PEBS refuses the section as unknown. */
void kvm_pebs_register_abi(void)
{
    static const SaveVMHandlers handlers = {
        .save_setup = abi_save,
        .load_state = abi_load,
    };
    static bool registered;

    if (!registered) {
        register_savevm_live("pebs-abi", 0, 1, &handlers, NULL);
        registered = true;
    }
}

static bool pebs_needed(void *opaque)
{
    return x86_has_pebs(opaque);
}

static int pebs_post_load(void *opaque, int version_id)
{
    X86CPU *cpu = opaque;

    cpu->pebs.loaded = true;
    return 0;
}

static const VMStateField pebs_fields[] = {
    VMSTATE_UINT64(pebs.ds_area, X86CPU),
    VMSTATE_UINT64(pebs.enable, X86CPU),
    VMSTATE_UINT64(pebs.data_cfg, X86CPU),
    VMSTATE_UINT64(pebs.ld_lat, X86CPU),
    VMSTATE_UINT64(pebs.owed_records, X86CPU),
    VMSTATE_UINT64(pebs.debugctl, X86CPU),
    VMSTATE_UINT64(pebs.lbr_select, X86CPU),
    VMSTATE_UINT64(pebs.lbr_tos, X86CPU),
    VMSTATE_UINT64_ARRAY(pebs.lbr_from, X86CPU, PEBS_LBR_DEPTH),
    VMSTATE_UINT64_ARRAY(pebs.lbr_to, X86CPU, PEBS_LBR_DEPTH),
    VMSTATE_UINT64_ARRAY(pebs.lbr_info, X86CPU, PEBS_LBR_DEPTH),
    VMSTATE_UINT64(pebs.lbr_ctl, X86CPU),
    VMSTATE_UINT64_SUB_ARRAY(pebs.offcore, X86CPU, 0, 2),
    VMSTATE_UINT64(pebs.frontend, X86CPU),
    VMSTATE_UINT64(pebs.slots, X86CPU),
    VMSTATE_UINT64(pebs.metrics, X86CPU),
    VMSTATE_UINT64_ARRAY(pebs.gp_reload, X86CPU, PEBS_GP_RELOADS),
    VMSTATE_UINT64_ARRAY(pebs.fixed_reload, X86CPU, PEBS_FIXED_RELOADS),
    VMSTATE_END_OF_LIST()
};

static bool arch_pebs_needed(void *opaque)
{
    return perf_cap_is_arch_pebs(x86_perf_capabilities(opaque));
}

static const VMStateField arch_pebs_fields[] = {
    VMSTATE_UINT64(pebs.base, X86CPU),
    VMSTATE_UINT64(pebs.index, X86CPU),
    VMSTATE_UINT64_ARRAY(pebs.gp_cfg_c, X86CPU, PEBS_GP_COUNTERS),
    VMSTATE_UINT64_ARRAY(pebs.fixed_cfg_c, X86CPU, PEBS_FIXED_COUNTERS),
    VMSTATE_UINT64_SUB_ARRAY(pebs.offcore, X86CPU, 2, 2),
    VMSTATE_END_OF_LIST()
};

static const VMStateDescription vmstate_arch_pebs = {
    .name = "cpu/pebsprobe/architectural",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = arch_pebs_needed,
    .fields = arch_pebs_fields,
};

static const VMStateDescription *pebs_subsections[] = {
    &vmstate_arch_pebs,
    NULL
};

const VMStateDescription vmstate_pebs = {
    .name = "cpu/pebsprobe",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = pebs_needed,
    .post_load = pebs_post_load,
    .fields = pebs_fields,
    .subsections = pebs_subsections,
};
