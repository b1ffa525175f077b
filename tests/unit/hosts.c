/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "hosts.h"

#include "test.h"

void expect_answer(const char *label, struct facts facts, enum capability capability,
                   const char *expected)
{
    const struct verdict verdict = verdict_of(facts);
    const struct answer *answer = &verdict.capability[capability];
    char actual[512];

    text_format(actual, sizeof(actual), "%s %s%s%s", state_names[answer->state],
                answer_basis(answer), answer->reasons.count ? " " : "",
                reason_ids(&answer->reasons));
    EXPECT(text_equal(actual, expected), "%s: %s is '%s', expected '%s'", label,
           capability_names[capability], actual, expected);
}

struct facts with_number(struct facts facts, enum fact_id id, uint64_t number)
{
    facts_set_number(&facts, id, number);
    return facts;
}

struct facts with_bits(struct facts facts, enum fact_id id, enum cpuid_register reg, uint32_t clear,
                       uint32_t set)
{
    facts.item[id].leaf[reg] = (facts.item[id].leaf[reg] & ~clear) | set;
    return facts;
}

struct facts with_kernel(struct facts facts, const char *release)
{
    facts_set_text(&facts, FACT_KERNEL_RELEASE, release);
    return facts;
}

struct facts with_our_modules(struct facts facts)
{
    facts_set_number(&facts, FACT_MODULE_VERSION, 2);
    facts_set_number(&facts, FACT_ADAPTIVE_PEBS, 1);
    facts_set_number(&facts, FACT_OFFCORE, 1);
    facts_set_number(&facts, FACT_FRONTEND, 1);
    return fixture_offering(facts, 0xe4c5);
}

struct facts without(struct facts facts, enum fact_id id)
{
    facts_set_unread(&facts, id, "taken away");
    return facts;
}

struct facts with_signature(struct facts facts, uint32_t signature)
{
    return without(with_bits(facts, FACT_CPUID_1, EAX, UINT32_MAX, signature),
                   FACT_PERF_CAPABILITIES);
}

struct verdict verdict_of(struct facts facts)
{
    struct verdict verdict;

    verdict_decide(&facts, &verdict);
    return verdict;
}

struct facts dump_of(uint32_t signature, uint32_t leaf_7_edx, unsigned format, const char *kernel)
{
    struct facts host = with_bits(with_signature(ICE_LAKE, signature), FACT_CPUID_7, EDX,
                                  UINT32_MAX, leaf_7_edx),
                 dump;

    facts_init(&dump, SOURCE_DUMP, "not in the dump");
    for (enum fact_id id = FACT_CPUID_0; id <= FACT_CPUID_A; id++)
        dump.item[id] = host.item[id];
    if (format)
        facts_set_number(&dump, FACT_PERF_CAPABILITIES, format << 8);
    return kernel ? with_kernel(dump, kernel) : dump;
}
