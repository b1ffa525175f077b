/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Register values are constructed from public dumps, unless a fixture says otherwise. */
#include "fixtures.h"
#include "test.h"

/* EXPECTED is the state, the basis and the reason ids. */
static void expect_answer(const char *label, struct facts facts, enum capability capability,
                          const char *expected)
{
    struct verdict verdict;
    char actual[512];

    verdict_decide(&facts, &verdict);

    const struct answer *answer = &verdict.capability[capability];
    text_format(actual, sizeof(actual), "%s %s%s%s", state_names[answer->state],
                answer_basis(answer), answer->reasons.count ? " " : "",
                reason_ids(&answer->reasons));
    EXPECT(text_equal(actual, expected), "%s: %s is '%s', expected '%s'", label,
           capability_names[capability], actual, expected);
}

#define EXPECT_ANSWER(facts, capability, expected) \
    expect_answer(__func__, facts, CAPABILITY_##capability, expected)

static struct facts with_number(struct facts facts, enum fact_id id, uint64_t number)
{
    facts_set_number(&facts, id, number);
    return facts;
}

static struct facts with_bits(struct facts facts, enum fact_id id, enum cpuid_register reg,
                              uint32_t clear, uint32_t set)
{
    facts.item[id].leaf[reg] = (facts.item[id].leaf[reg] & ~clear) | set;
    return facts;
}

static struct facts with_kernel(struct facts facts, const char *release)
{
    facts_set_text(&facts, FACT_KERNEL_RELEASE, release);
    return facts;
}

static struct facts without(struct facts facts, enum fact_id id)
{
    facts_set_unread(&facts, id, "taken away");
    return facts;
}

static struct facts with_signature(struct facts facts, uint32_t signature)
{
    return without(with_bits(facts, FACT_CPUID_1, EAX, UINT32_MAX, signature),
                   FACT_PERF_CAPABILITIES);
}

static struct verdict verdict_of(struct facts facts)
{
    struct verdict verdict;

    verdict_decide(&facts, &verdict);
    return verdict;
}

TEST(ice_lake_gives_basic_pebs_and_lbr)
{
    EXPECT_ANSWER(ICE_LAKE, COUNTERS, "yes measured");
    EXPECT_ANSWER(ICE_LAKE, PEBS, "yes measured");
    EXPECT_ANSWER(ICE_LAKE, PEBS_ADAPTIVE, "no measured kvm-no-adaptive");
    EXPECT_ANSWER(ICE_LAKE, PEBS_MEM, "no measured kvm-no-adaptive kvm-no-load-latency");
    EXPECT_ANSWER(ICE_LAKE, LBR, "yes measured");
    EXPECT_ANSWER(ICE_LAKE, PT, "no measured kvm-no-pt");
    EXPECT_ANSWER(ICE_LAKE, PEBS_VIA_PT, "no measured kvm-no-pebs-via-pt");
    CU_ASSERT(verdict_of(ICE_LAKE).class == CLASS_EPT_FRIENDLY && !verdict_of(ICE_LAKE).unsafe);
}

TEST(skylake_gives_counters_and_lbr)
{
    EXPECT_ANSWER(SKYLAKE, COUNTERS, "yes measured");
    EXPECT_ANSWER(SKYLAKE, PEBS, "no measured skylake-class");
    EXPECT_ANSWER(SKYLAKE, LBR, "yes measured");
    CU_ASSERT(verdict_of(SKYLAKE).class == CLASS_SKYLAKE && !verdict_of(SKYLAKE).unsafe);
}

TEST(the_emulated_hosts_get_the_verdicts_that_their_guests_bore_out)
{
    static const char *const cases[][3] = {
        { "emulated-icelake-sp-6.12", "yes measured", "yes measured" },
        { "emulated-icelake-sp-6.1", "yes measured", "yes measured" },
        { "emulated-sapphire-rapids-6.12", "yes measured", "no measured arch-lbr" },
        { "emulated-sapphire-rapids-6.1", "no measured kernel-too-old", "no measured arch-lbr" },
        { "emulated-skylake-sp-6.12", "no measured skylake-class", "yes measured" },
        { "emulated-icelake-client-6.12", "no measured skylake-class", "yes measured" },
        { "emulated-icelake-sp-no-ept-6.12", "no measured ept-disabled", "yes measured" },
        { "emulated-icelake-sp-no-pmu-6.12", "no measured kvm-pmu-disabled",
          "no measured kvm-pmu-disabled" },
    };

    FOR_EACH(each, cases) {
        const struct facts facts = fixture_host((*each)[0]);

        CU_ASSERT(facts.origin == ORIGIN_EMULATED);
        expect_answer((*each)[0], facts, CAPABILITY_PEBS, (*each)[1]);
        expect_answer((*each)[0], facts, CAPABILITY_LBR, (*each)[2]);
    }
}

TEST(kvm_is_not_believed_on_an_unsafe_host)
{
    const struct {
        struct facts facts;
        const char *expected;
    } cases[] = {
        { fixture_offering(SKYLAKE, 0x23c5), "no measured skylake-class" },
        { with_signature(ICE_LAKE, 0x706e5), "no measured skylake-class" },
        { with_signature(ICE_LAKE, 0x90661), "no measured skylake-class" },
        { with_bits(ICE_LAKE, FACT_CPUID_1, ECX, 0, CPUID_1_ECX_HYPERVISOR),
          "no measured nested-host" },
        { with_number(ICE_LAKE, FACT_EPT, 0), "no measured ept-disabled" },
        { fixture_offering(with_signature(ICE_LAKE, 0x400f10), 0x2fc0), "no measured arch-pebs" },
        { fixture_offering(ICE_LAKE, 0x64c5), "no measured kvm-adaptive-leak" },
        { with_bits(ICE_LAKE, FACT_CPUID_A, EAX, 0xff, 4), "no measured no-pebs-isolation" },
        { with_number(ICE_LAKE, FACT_MISC_ENABLE, 0x851089), "no measured cpu-no-pebs" },
    };

    FOR_EACH(each, cases) {
        EXPECT_ANSWER(each->facts, PEBS, each->expected);
        EXPECT(verdict_of(each->facts).unsafe, "%s is not marked unsafe", each->expected);
    }
}

TEST(only_our_module_makes_adaptive_pebs_safe)
{
    struct facts off =
        with_number(with_number(ICE_LAKE, FACT_MODULE_VERSION, 1), FACT_ADAPTIVE_PEBS, 0);
    struct facts on = fixture_offering(with_number(off, FACT_ADAPTIVE_PEBS, 1), 0x64c0);

    EXPECT_ANSWER(on, PEBS_ADAPTIVE, "yes measured");
    EXPECT_ANSWER(on, PEBS_MEM, "yes measured");
    EXPECT_ANSWER(on, LBR, "no measured kvm-lbr-traded");
    EXPECT_ANSWER(off, PEBS_ADAPTIVE, "no measured kvm-no-adaptive");
    EXPECT_ANSWER(fixture_offering(off, 0x64c0), PEBS, "no measured kvm-adaptive-leak");
    EXPECT_ANSWER(without(on, FACT_MODULE_VERSION), PEBS, "no measured kvm-adaptive-leak");
    EXPECT_ANSWER(with_signature(on, 0x50654), PEBS_ADAPTIVE, "no measured skylake-class");
}

TEST(kvm_rules_over_the_tables)
{
    struct facts future = with_signature(ICE_LAKE, 0x400ff0);

    EXPECT_ANSWER(with_kernel(ICE_LAKE, "5.14.0-427.el9.x86_64"), PEBS, "yes measured");
    EXPECT_ANSWER(future, PEBS, "yes measured");
    CU_ASSERT(verdict_of(future).class == CLASS_EPT_FRIENDLY);
    EXPECT_ANSWER(fixture_offering(with_signature(ICE_LAKE, 0xb06e0), 0x25c0), PEBS,
                  "yes measured");
    EXPECT_ANSWER(fixture_offering(ICE_LAKE, 0x2005), PEBS, "no measured kvm-no-pebs");
    EXPECT_ANSWER(
        with_kernel(fixture_offering(with_signature(ICE_LAKE, 0x806f8), 0x2000), "6.1.0-37-amd64"),
        PEBS, "no measured kernel-too-old");
}

TEST(switches_that_take_the_pmu_away)
{
    struct facts off =
        with_bits(fixture_offering(ICE_LAKE, 0), FACT_KVM_CPUID_A, EAX, UINT32_MAX, 0);
    struct facts mediated = with_number(fixture_offering(ICE_LAKE, 0x2000), FACT_MEDIATED_PMU, 1);
    struct facts hybrid = with_bits(off, FACT_CPUID_7, EDX, 0, CPUID_7_EDX_HYBRID);
    struct facts nested = with_bits(with_bits(off, FACT_CPUID_A, EAX, UINT32_MAX, 0), FACT_CPUID_1,
                                    ECX, 0, CPUID_1_ECX_HYPERVISOR);

    EXPECT_ANSWER(off, COUNTERS, "no measured kvm-pmu-disabled");
    EXPECT_ANSWER(off, PEBS, "no measured kvm-pmu-disabled");
    EXPECT_ANSWER(off, LBR, "no measured kvm-pmu-disabled");
    EXPECT_ANSWER(mediated, COUNTERS, "yes measured");
    EXPECT_ANSWER(mediated, PEBS, "no measured kvm-mediated-pmu");
    EXPECT_ANSWER(mediated, LBR, "no measured kvm-mediated-pmu");
    EXPECT_ANSWER(hybrid, PEBS, "no measured hybrid-cpu");
    EXPECT_ANSWER(nested, COUNTERS, "no measured no-pmu");
    EXPECT_ANSWER(nested, PEBS, "no measured nested-host no-pmu");
}

TEST(amd_has_counters_only)
{
    struct facts amd = with_bits(ICE_LAKE, FACT_CPUID_0, EBX, UINT32_MAX, 0x68747541);

    EXPECT_ANSWER(amd, COUNTERS, "yes measured");
    EXPECT_ANSWER(amd, PEBS, "no measured not-intel");
    CU_ASSERT(verdict_of(amd).class == CLASS_NO_PEBS);
}

TEST(what_is_unread_is_never_a_no)
{
    struct facts unasked = fixture_without_kvm(ICE_LAKE), nothing;

    EXPECT_ANSWER(unasked, PEBS, "yes predicted");
    EXPECT_ANSWER(with_kernel(unasked, "5.14.0-427.el9.x86_64"), PEBS,
                  "unknown predicted kvm-not-asked kernel-too-old");
    EXPECT_ANSWER(without(unasked, FACT_ENABLE_PMU), PEBS, "unknown predicted kvm-not-asked");
    EXPECT_ANSWER(without(ICE_LAKE, FACT_EPT), PEBS, "unknown measured fact-unread");
    EXPECT_ANSWER(without(without(ICE_LAKE, FACT_MISC_ENABLE), FACT_PERF_CAPABILITIES), PEBS,
                  "yes measured");

    facts_init(&nothing, SOURCE_CAPTURE, "taken away");
    EXPECT_ANSWER(nothing, PEBS, "unknown predicted fact-unread kvm-not-asked pebs-format-unknown");
    CU_ASSERT(verdict_of(nothing).capability[CAPABILITY_COUNTERS].state == STATE_UNKNOWN);
    CU_ASSERT(verdict_of(nothing).capability[CAPABILITY_LBR].state == STATE_UNKNOWN);
}

static struct facts dump_of(uint32_t signature, uint32_t leaf_7_edx, unsigned format,
                            const char *kernel)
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

#define YES "yes predicted"
#define SKY "no predicted skylake-class"
#define OLD "no predicted kernel-too-old"
#define ARCH "no predicted arch-pebs"
#define HYBRID "no predicted hybrid-cpu"
#define OPEN "unknown predicted pebs-format-unknown"

TEST(pebs_is_predicted_by_cpu_and_kernel)
{
    static const char *const kernels[] = { "6.1.195", "6.12.122", "7.2.8" };
    static const struct {
        const char *cpu;
        uint32_t signature, leaf_7_edx;
        unsigned format;
        const char *expected[3];
    } cases[] = {
        { "Haswell", 0x306c3, 0, 0, { SKY, SKY, SKY } },
        { "Skylake", 0x506e3, 0, 3, { SKY, SKY, SKY } },
        { "Skylake-SP", 0x50654, 0x9c002400, 0, { SKY, SKY, SKY } },
        { "Cooper Lake", 0x5065b, 0, 0, { SKY, SKY, SKY } },
        { "Ice Lake-SP", 0x606a6, 0xbc040412, 0, { YES, YES, YES } },
        { "Ice Lake-D", 0x606c1, 0xbc040412, 0, { YES, YES, YES } },
        { "Ice Lake client", 0x706e5, 0, 0, { SKY, SKY, SKY } },
        { "Tiger Lake", 0x806c1, 0xfc100510, 0, { SKY, SKY, SKY } },
        { "Rocket Lake", 0xa0671, 0, 0, { SKY, SKY, SKY } },
        { "Sapphire Rapids", 0x806f8, 0xffdd4430, 0, { OLD, YES, YES } },
        { "Emerald Rapids", 0xc06f2, 0xffdd4432, 0, { OLD, YES, YES } },
        { "Granite Rapids", 0xa06d1, 0xffdd4430, 0, { OLD, YES, YES } },
        { "Elkhart Lake", 0x90661, 0xfc000400, 0, { SKY, SKY, SKY } },
        { "Alder Lake-N", 0xb06e0, 0xfc184410, 0, { OLD, OPEN, OPEN } },
        { "Alder Lake-N, format 4", 0xb06e0, 0xfc184410, 4, { SKY, SKY, SKY } },
        { "Alder Lake-N, format 5", 0xb06e0, 0xfc184410, 5, { OLD, YES, YES } },
        { "Alder Lake, P-cores only", 0x90672, 0xfc1c4410, 0, { OLD, OPEN, OPEN } },
        { "Alder Lake, hybrid", 0x90672, 0xfc1cc410, 0, { HYBRID, HYBRID, HYBRID } },
        { "Sierra Forest", 0xa06f3, 0, 0, { OLD, YES, YES } },
        { "Clearwater Forest", 0xd06d0, 0, 0, { ARCH, ARCH, ARCH } },
        { "Diamond Rapids", 0x400f10, 0, 0, { ARCH, ARCH, ARCH } },
        { "not yet known", 0x400ff0, 0, 0, { OLD, OPEN, OPEN } },
    };

    FOR_EACH(each, cases)
        for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
            expect_answer(each->cpu,
                          dump_of(each->signature, each->leaf_7_edx, each->format, kernels[i]),
                          CAPABILITY_PEBS, each->expected[i]);
}

TEST(predictions_follow_the_patch_level)
{
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, NULL), PEBS, "unknown predicted kernel-unknown");
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "5.15.100"), PEBS, OLD);
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.1.87"), PEBS, "no predicted kvm-adaptive-leak");
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.1.88"), PEBS, YES);
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.5"), PEBS, "no predicted kvm-adaptive-leak");
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.1.0-37-amd64"), PEBS, YES);
    EXPECT_ANSWER(dump_of(0xa06f3, 0, 6, "6.12.7"), PEBS, OLD);
    EXPECT_ANSWER(dump_of(0xa06f3, 0, 6, "6.12.8"), PEBS, YES);
}

TEST(lbr_is_predicted)
{
    EXPECT_ANSWER(dump_of(0x50654, 0, 0, "6.12"), LBR, YES);
    EXPECT_ANSWER(dump_of(0x50654, 0, 0, "5.10"), LBR, OLD);
    EXPECT_ANSWER(dump_of(0x306a9, 0, 0, "6.12"), LBR, "no predicted kvm-no-lbr");
    EXPECT_ANSWER(dump_of(0x806f8, 0xffdd4430, 0, "6.12"), LBR, "no predicted arch-lbr");
}

TEST(pebs_via_pt_is_reported_for_the_host)
{
    CU_ASSERT(verdict_of(ICE_LAKE).host_pebs_via_pt.state == STATE_NO);
    CU_ASSERT(
        verdict_of(with_number(ICE_LAKE, FACT_PERF_CAPABILITIES, 0x164c5)).host_pebs_via_pt.state ==
        STATE_YES);
    CU_ASSERT(verdict_of(dump_of(0x90661, 0, 0, NULL)).host_pebs_via_pt.state == STATE_YES);
    CU_ASSERT(verdict_of(dump_of(0xb06e0, 0, 0, NULL)).host_pebs_via_pt.state == STATE_UNKNOWN);
}

TEST(warnings_name_the_watchdog_and_old_kernels)
{
    struct facts debian =
        with_kernel(with_number(ICE_LAKE, FACT_NMI_WATCHDOG, 1), "6.1.0-37-amd64");
    struct verdict verdict = verdict_of(debian);

    EXPECT_TEXT(reason_ids(&verdict.warnings), "nmi-watchdog");
    facts_set_text(&debian, FACT_KERNEL_VERSION,
                   "#1 SMP PREEMPT_DYNAMIC Debian 6.1.140-1 (2025-05-22)");
    verdict = verdict_of(debian);
    EXPECT_TEXT(reason_ids(&verdict.warnings), "nmi-watchdog kernel-guest-msrs");
    verdict = verdict_of(with_kernel(ICE_LAKE, "6.12.27"));
    EXPECT_TEXT(reason_ids(&verdict.warnings),
                "kernel-cve-2025-37936 kernel-guest-msrs kernel-cve-2026-97960");
}

TEST(every_reason_is_complete_and_unique)
{
    for (int code = 0; code < REASON_COUNT; code++) {
        const struct reason_definition *reason = &reason_definitions[code];

        EXPECT(reason_find(reason->id) == code, "%s is used twice", reason->id);
        EXPECT(reason->message[strlen(reason->message) - 1] == '.' && *reason->fix &&
                   *reason->explanation,
               "%s is incomplete", reason->id);
    }
}
