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
    bool our_offcore, our_frontend, our_topdown, our_pt; /* in effect in pebsprobe's KVM */
    bool our_module, our_adaptive; /* pebsprobe's KVM is loaded; with adaptive_pebs in effect */
};

struct traits traits_from_facts(const struct facts *facts);

/* Writes the CPU's name for people. */
void traits_describe_cpu(const struct traits *traits, char *out, size_t size);
