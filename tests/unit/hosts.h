/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Variations on a host, and what the verdict on it is. */

#include "fixtures.h"

struct facts with_number(struct facts facts, enum fact_id id, uint64_t number);
struct facts with_bits(struct facts facts, enum fact_id id, enum cpuid_register reg, uint32_t clear,
                       uint32_t set);
struct facts with_kernel(struct facts facts, const char *release);
struct facts with_signature(struct facts facts, uint32_t signature);
/* With pebsprobe's KVM modules, and full_pmu=1 as it comes out on Ice Lake. */
struct facts with_our_modules(struct facts facts);
struct facts without(struct facts facts, enum fact_id id);

/* FORMAT is that in MSR 0x345, or 0 for a dump without it. KERNEL may be NULL. */
struct facts dump_of(uint32_t signature, uint32_t leaf_7_edx, unsigned format, const char *kernel);

struct verdict verdict_of(struct facts facts);

/* EXPECTED is the state, the basis and the reason ids. */
void expect_answer(const char *label, struct facts facts, enum capability capability,
                   const char *expected);

#define EXPECT_ANSWER(facts, capability, expected) \
    expect_answer(__func__, facts, CAPABILITY_##capability, expected)
