/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/qemu-cpu.h"

#include "base/text.h"

#define LBR_LEAF 0x1c
#define PMU_LEAF 0xa

/* "+x" overrules "x=", and "-x" both, wherever they stand. */
bool qemu_cpu_find(const char *cpu, const char *name, struct qemu_option *ret)
{
    struct qemu_option option;
    int best = -1;

    for (const char *cursor = strchrnul(cpu, ','); qemu_option_next(&cursor, false, &option);) {
        int rank = option.sign == '-' ? 2 : option.sign == '+';

        if (text_equal(option.key, name) && rank >= best) {
            *ret = option;
            best = rank;
        }
    }
    return best >= 0;
}

static enum state feature_state(const char *cpu, const char *name)
{
    struct qemu_option option;

    return qemu_cpu_find(cpu, name, &option) ? qemu_option_bool(&option) : STATE_UNKNOWN;
}

void qemu_cpu_read(const char *cpu, struct guest *guest)
{
    struct qemu_option option;

    text_format(guest->model, sizeof(guest->model), "%.*s", (int)strcspn(cpu, ","), cpu);
    guest->cpu = text_equal(guest->model, "host") || text_equal(guest->model, "max")
                     ? CPU_PASSTHROUGH
                     : CPU_NAMED;
    guest->migratable = feature_state(cpu, "migratable");
    guest->pmu = feature_state(cpu, "pmu");
    guest->ds = feature_state(cpu, "ds");
    guest->dtes64 = feature_state(cpu, "dtes64");
    guest->pdcm = feature_state(cpu, "pdcm");
    guest->invtsc = feature_state(cpu, "invtsc");
    guest->intel_pt = feature_state(cpu, "intel-pt");
    guest->kvmclock = feature_state(cpu, "kvmclock");
    guest->fixed_tsc =
        (qemu_cpu_find(cpu, "tsc-frequency", &option) || qemu_cpu_find(cpu, "tsc-freq", &option)) &&
        strpbrk(option.value, "123456789");
    guest->other_identity =
        qemu_cpu_find(cpu, "model", &option) || qemu_cpu_find(cpu, "family", &option) ||
        (qemu_cpu_find(cpu, "vendor", &option) && !text_equal(option.value, "GenuineIntel"));
    /* QEMU applies -cpu after any -global. */
    if (qemu_cpu_find(cpu, "lbr-fmt", &option)) {
        guest->sets_lbr_format = true;
        guest->lbr_format = strtoull(option.value, NULL, 0);
    }
    /* The property that has been proposed for upstream QEMU. It gives PEBS, in a way not yet
     * settled. */
    if (qemu_cpu_find(cpu, "pebs-fmt", &option) && !text_equal(option.value, "0")) {
        text_format(guest->override, sizeof(guest->override), "-cpu pebs-fmt=%s", option.value);
        guest->override_unmasks = true;
    }
    uint64_t level =
        qemu_cpu_find(cpu, "level", &option) ? strtoull(option.value, NULL, 0) : UINT64_MAX;
    guest->hides_lbr_leaf = level < LBR_LEAF;
    if (level < PMU_LEAF)
        text_format(guest->pmu_obstacle, sizeof(guest->pmu_obstacle),
                    "-cpu level=%s hides CPUID leaf 0xA", option.value);
}

bool qemu_cpu_property_matters(const char *name)
{
    static const char *const names[] = {
        "migratable", "pmu",    "ds",     "dtes64",  "pdcm",  "invtsc", "tsc-frequency",
        "model",      "family", "vendor", "lbr-fmt", "level", "pebs",   "pebs-fmt",
    };

    return TEXT_LOOKUP(names, name) >= 0;
}
