/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The facts, decoded into the terms that the verdict's rules are written in. */

#include "host/cpu-model.h"
#include "host/facts.h"
#include "host/kernel.h"

enum host_class {
    CLASS_UNKNOWN,
    CLASS_NO_PEBS,
    CLASS_SKYLAKE,
    CLASS_EPT_FRIENDLY,
    CLASS_COUNT,
};

extern const char *const host_class_names[CLASS_COUNT];

struct traits {
    const struct facts *facts;
    const struct cpu_model *model; /* NULL unless a listed Intel model */
    struct kernel kernel;
    enum host_class class;

    enum state intel, nested, vmx, hybrid, arch_lbr, pt;
    enum state pmu, isolation, pebs;

    unsigned format;     /* the PEBS record format; 0 if not known */
    bool format_assumed; /* it comes from the model table */

    bool kvm_asked;
    enum state kvm_pmu, kvm_pebs, kvm_lbr, kvm_adaptive;
    bool mediated;             /* KVM hands the whole PMU to a running guest */
    bool our_module;           /* pebsprobe's KVM is loaded */
    bool our_adaptive, our_pt; /* in effect in it */
};

struct traits traits_from_facts(const struct facts *facts);

static inline bool traits_model_has(const struct traits *traits, unsigned flag)
{
    return traits->model && traits->model->flags & flag;
}

static inline bool traits_is_atom(const struct traits *traits)
{
    return traits_model_has(traits, MODEL_FEW_EVENTS);
}

static inline bool traits_has_arch_pebs(const struct traits *traits)
{
    return traits->format == PEBS_FORMAT_ARCHITECTURAL;
}

/* Or a later large core. */
static inline bool traits_is_golden_cove(const struct traits *traits)
{
    return traits->arch_lbr == STATE_YES && !traits_is_atom(traits);
}

/* Writes the CPU's name for people. */
void traits_describe_cpu(const struct traits *traits, char *out, size_t size);
