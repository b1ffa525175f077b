/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What is known about Intel's CPU models. KVM's own answer rules over it. */

#include <stdbool.h>
#include <stdint.h>

enum pebs_silicon {
    SILICON_NOT_EPT_FRIENDLY, /* whatever any register says */
    SILICON_EPT_FRIENDLY,     /* intel_pmu_init() sets pebs_ept for the model */
    SILICON_BY_FORMAT,        /* intel_ds_init() sets it for record formats 5 and 6 */
};

enum {
    MODEL_LBR_CALLSTACK = 1 << 0,
    MODEL_PEBS_VIA_PT = 1 << 1,
    MODEL_FEW_EVENTS = 1 << 2,         /* next to no PEBS events without adaptive PEBS */
    MODEL_SHORT_PERIOD_BUG = 1 << 3,   /* it is in KVM's vmx_pebs_pdist_cpu */
    MODEL_REDWOOD_COVE = 1 << 4,       /* its front-end event has another unit mask */
    MODEL_BASIC_INSTRUCTIONS = 1 << 5, /* Linux has instructions:pp without adaptive PEBS */
    MODEL_OFFMODULE = 1 << 6,          /* its off-core events take other registers and values */
};

struct cpu_model {
    const char *name;
    unsigned family;
    uint8_t models[10]; /* ends at the first zero */
    enum pebs_silicon silicon;
    unsigned format;      /* the expected PEBS record format; 0 where we would only guess */
    unsigned first_minor; /* Linux 6.N is the first to set pebs_ept for the model */
    unsigned flags;
    const char *qemu_models[3]; /* prefixes of QEMU's names for this generation */
};

unsigned cpu_family(uint32_t signature);
unsigned cpu_model_number(uint32_t signature);

/* SIGNATURE is EAX of CPUID leaf 1 on an Intel CPU. Returns NULL for a model that is not listed. */
const struct cpu_model *cpu_model_find(uint32_t signature);

/* Whether QEMU's model NAME is of MODEL's generation. MODEL may be NULL. */
bool cpu_model_matches_name(const struct cpu_model *model, const char *name);

/* Whether it is that of any real Intel CPU, for which a guest has tables of events. */
bool cpu_model_knows_name(const char *name);

/* Whether QEMU's model NAME turns off the TSX that its generation has. */
bool cpu_model_name_masks_tsx(const char *name);

/* Whether it is an earlier Xeon of MODEL's line, from Ice Lake on. MODEL may be NULL. */
bool cpu_model_descends_from_name(const struct cpu_model *model, const char *name);
