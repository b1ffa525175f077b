/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Register values are constructed from public dumps, unless a fixture says otherwise. */
#include "host/pool.h"
#include "hosts.h"
#include "test.h"

#define LEAK "no measured kvm-lbr-leak"

TEST(ice_lake_gives_basic_pebs)
{
    EXPECT_ANSWER(ICE_LAKE, COUNTERS, "yes measured");
    EXPECT_ANSWER(ICE_LAKE, PEBS, "yes measured");
    EXPECT_ANSWER(ICE_LAKE, PEBS_ADAPTIVE, "no measured kvm-no-adaptive");
    EXPECT_ANSWER(ICE_LAKE, PEBS_MEM, "no measured kvm-no-adaptive kvm-no-load-latency");
    EXPECT_ANSWER(ICE_LAKE, LBR, LEAK);
    EXPECT_ANSWER(ICE_LAKE, PT, "no measured kvm-no-pt");
    EXPECT_ANSWER(ICE_LAKE, PEBS_VIA_PT, "no measured kvm-no-pebs-via-pt kvm-no-pt");
    CU_ASSERT(verdict_of(ICE_LAKE).class == CLASS_EPT_FRIENDLY && !verdict_of(ICE_LAKE).unsafe);
}

TEST(skylake_gives_counters)
{
    EXPECT_ANSWER(SKYLAKE, COUNTERS, "yes measured");
    EXPECT_ANSWER(SKYLAKE, PEBS, "no measured skylake-class");
    EXPECT_ANSWER(SKYLAKE, LBR, LEAK);
    CU_ASSERT(verdict_of(SKYLAKE).class == CLASS_SKYLAKE && !verdict_of(SKYLAKE).unsafe);
}

TEST(the_emulated_hosts_get_the_verdicts_that_their_guests_bore_out)
{
    static const char *const cases[][3] = {
        { "emulated-icelake-sp-6.12", "yes measured", LEAK },
        { "emulated-icelake-sp-6.1", "yes measured", LEAK },
        { "emulated-sapphire-rapids-6.12", "yes measured", "no measured arch-lbr" },
        { "emulated-sapphire-rapids-6.1", "no measured kernel-too-old", "no measured arch-lbr" },
        { "emulated-sierra-forest-6.12", "no measured few-pebs-events", "no measured arch-lbr" },
        { "emulated-skylake-sp-6.12", "no measured skylake-class", LEAK },
        { "emulated-icelake-client-6.12", "no measured skylake-class", LEAK },
        { "emulated-icelake-sp-no-ept-6.12", "no measured ept-disabled", LEAK },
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
        { fixture_offering(ICE_LAKE, 0x2fc0), "no measured arch-pebs" },
        { with_bits(ICE_LAKE, FACT_CPUID_A, EAX, 0xff00, 0), "no measured no-pmu" },
        { fixture_offering(ICE_LAKE, 0x64c5), "no measured kvm-adaptive-leak" },
        { with_bits(ICE_LAKE, FACT_CPUID_A, EAX, 0xff, 4), "no measured no-pebs-isolation" },
        { with_kernel(ICE_LAKE, "6.12.27"), "no measured kernel-cve-2025-37936" },
        { with_bits(ICE_LAKE, FACT_CPUID_7, EDX, 0, CPUID_7_EDX_HYBRID), "no measured hybrid-cpu" },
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
        with_number(with_number(ICE_LAKE, FACT_MODULE_VERSION, 2), FACT_ADAPTIVE_PEBS, 0);
    struct facts on = fixture_offering(with_number(off, FACT_ADAPTIVE_PEBS, 1), 0x64c0);

    EXPECT_ANSWER(on, PEBS_ADAPTIVE, "yes measured");
    EXPECT_ANSWER(on, PEBS_MEM, "yes measured");
    EXPECT_ANSWER(fixture_offering(on, 0x64c5), LBR, "yes measured");
    EXPECT_ANSWER(with_number(on, FACT_MODULE_VERSION, 1), PEBS, "no measured kvm-adaptive-leak");
    EXPECT_ANSWER(off, PEBS_ADAPTIVE, "no measured kvm-no-adaptive");
    EXPECT_ANSWER(fixture_offering(on, 0x24c0), PEBS_ADAPTIVE, "no measured kvm-no-adaptive");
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

TEST(a_record_format_alone_is_no_offer)
{
    const struct facts old = with_kernel(fixture_offering(ICE_LAKE, 0x2000), "5.15.100");

    EXPECT_ANSWER(with_bits(ICE_LAKE, FACT_KVM_CPUID_1, EDX, CPUID_1_EDX_DS, 0), PEBS,
                  "no measured kvm-no-pebs");
    EXPECT_ANSWER(with_bits(ICE_LAKE, FACT_KVM_CPUID_1, ECX, CPUID_1_ECX_DTES64, 0), PEBS,
                  "no measured kvm-no-pebs");
    EXPECT_ANSWER(with_bits(ICE_LAKE, FACT_KVM_CPUID_1, ECX, CPUID_1_ECX_PDCM, 0), PEBS,
                  "no measured kvm-no-pebs");
    EXPECT_ANSWER(old, LBR, "no measured kvm-no-lbr");
    EXPECT_ANSWER(with_number(old, FACT_EPT, 0), PEBS, "no measured ept-disabled kernel-too-old");
}

TEST(a_measured_yes_rests_on_each_of_these_facts)
{
    static const enum fact_id needed[] = { FACT_CPUID_0,     FACT_CPUID_1,
                                           FACT_CPUID_A,     FACT_KVM_CPUID_1,
                                           FACT_KVM_CPUID_A, FACT_KVM_PERF_CAPABILITIES,
                                           FACT_EPT };

    FOR_EACH(id, needed)
        EXPECT(verdict_of(without(ICE_LAKE, *id)).capability[CAPABILITY_PEBS].state ==
                   STATE_UNKNOWN,
               "without %s", fact_definitions[*id].name);
    EXPECT_ANSWER(without(ICE_LAKE, FACT_KVM_CPUID_A), COUNTERS, "unknown measured fact-unread");
    EXPECT_ANSWER(without(ICE_LAKE, FACT_KVM_PERF_CAPABILITIES), LBR,
                  "unknown measured fact-unread");
}

TEST(switches_that_take_the_pmu_away)
{
    struct facts off =
        with_bits(fixture_offering(ICE_LAKE, 0), FACT_KVM_CPUID_A, EAX, UINT32_MAX, 0);
    struct facts watched = with_number(fixture_offering(ICE_LAKE, 0x2000), FACT_MEDIATED_PMU, 1);
    struct facts mediated = with_number(watched, FACT_NMI_WATCHDOG, 0);
    struct facts ours = with_number(with_number(with_our_modules(ICE_LAKE), FACT_MEDIATED_PMU, 1),
                                    FACT_NMI_WATCHDOG, 0);
    struct facts hybrid = with_bits(off, FACT_CPUID_7, EDX, 0, CPUID_7_EDX_HYBRID);
    struct facts nested = with_bits(with_bits(off, FACT_CPUID_A, EAX, UINT32_MAX, 0), FACT_CPUID_1,
                                    ECX, 0, CPUID_1_ECX_HYPERVISOR);

    EXPECT_ANSWER(off, COUNTERS, "no measured kvm-pmu-disabled");
    EXPECT_ANSWER(off, PEBS, "no measured kvm-pmu-disabled");
    EXPECT_ANSWER(off, LBR, "no measured kvm-pmu-disabled");
    EXPECT_ANSWER(mediated, COUNTERS, "yes measured");
    EXPECT_ANSWER(mediated, PEBS, "no measured kvm-mediated-pmu");
    EXPECT_ANSWER(mediated, LBR, "no measured kvm-mediated-pmu");
    EXPECT_ANSWER(ours, PEBS, "yes measured");
    EXPECT_ANSWER(with_number(ours, FACT_NMI_WATCHDOG, 1), PEBS,
                  "no measured kvm-mediated-watchdog");
    EXPECT_ANSWER(hybrid, PEBS, "no measured hybrid-cpu");
    EXPECT_ANSWER(nested, COUNTERS, "no measured no-pmu");
    EXPECT_ANSWER(nested, PEBS, "no measured nested-host no-pmu");
}

TEST(amd_has_counters_only)
{
    struct facts amd = with_bits(ICE_LAKE, FACT_CPUID_0, EBX, UINT32_MAX, 0x68747541);

    EXPECT_ANSWER(amd, COUNTERS, "yes measured");
    EXPECT_ANSWER(amd, PEBS, "no measured not-intel");
    CU_ASSERT(verdict_of(amd).class == CLASS_NO_PEBS && !verdict_of(amd).model);
}

TEST(only_bare_metal_can_show_that_the_silicon_has_no_pebs)
{
    const struct facts hidden = with_bits(ICE_LAKE, FACT_CPUID_1, EDX, CPUID_1_EDX_DS, 0);

    CU_ASSERT(verdict_of(hidden).class == CLASS_NO_PEBS);
    CU_ASSERT(verdict_of(with_bits(hidden, FACT_CPUID_1, ECX, 0, CPUID_1_ECX_HYPERVISOR)).class ==
              CLASS_UNKNOWN);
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

TEST(pebs_via_pt_is_reported_for_the_host)
{
    CU_ASSERT(verdict_of(ICE_LAKE).host_pebs_via_pt.state == STATE_NO);
    CU_ASSERT(
        verdict_of(with_number(ICE_LAKE, FACT_PERF_CAPABILITIES, 0x164c5)).host_pebs_via_pt.state ==
        STATE_YES);
    CU_ASSERT(verdict_of(dump_of(0x90661, 0, 0, NULL)).host_pebs_via_pt.state == STATE_YES);
    CU_ASSERT(verdict_of(dump_of(0xb06e0, 0, 0, NULL)).host_pebs_via_pt.state == STATE_UNKNOWN);
    CU_ASSERT(verdict_of(ICE_LAKE).host_pebs_via_pt.measured);
    CU_ASSERT(!verdict_of(dump_of(0x606a6, 0, 4, NULL)).host_pebs_via_pt.measured);
}

TEST(pebs_via_pt_needs_both_halves)
{
    const struct facts able = with_number(ICE_LAKE, FACT_PERF_CAPABILITIES, 0x164c5);
    const struct {
        struct facts facts;
        const char *expected;
    } cases[] = {
        { with_bits(able, FACT_CPUID_0, EBX, UINT32_MAX, 0), "not-intel" },
        { with_bits(able, FACT_CPUID_1, ECX, CPUID_1_ECX_DTES64, 0), "cpu-no-pebs" },
        { with_bits(able, FACT_CPUID_7, EBX, CPUID_7_EBX_PT, 0), "cpu-no-pt" },
        { with_number(able, FACT_NMI_WATCHDOG, 1), "pebs-output-kept" },
        { without(able, FACT_CPUID_7), "fact-unread" },
    };

    FOR_EACH(each, cases) {
        const struct verdict verdict = verdict_of(each->facts);

        EXPECT_TEXT(reason_ids(&verdict.host_pebs_via_pt.reasons), each->expected);
    }
}

TEST(pt_takes_the_cpu_and_kvms_mode)
{
    const struct facts unasked = fixture_without_kvm(ICE_LAKE);

    EXPECT_ANSWER(with_bits(ICE_LAKE, FACT_KVM_CPUID_7, EBX, 0, CPUID_7_EBX_PT), PT,
                  "no measured kvm-pt-broken");
    EXPECT_ANSWER(with_bits(ICE_LAKE, FACT_CPUID_7, EBX, CPUID_7_EBX_PT, 0), PT,
                  "no measured cpu-no-pt");
    EXPECT_ANSWER(with_number(unasked, FACT_PT_MODE, 0), PT, "no predicted kvm-no-pt");
    EXPECT_ANSWER(with_number(unasked, FACT_PT_MODE, 1), PT, "unknown predicted fact-unread");
    EXPECT_ANSWER(dump_of(0x606a6, 0, 0, "6.12"), PT, "no predicted kvm-no-pt");
}

TEST(pebs_via_pt_takes_our_modules_and_the_cpu)
{
    const struct facts broken = with_bits(ICE_LAKE, FACT_KVM_CPUID_7, EBX, 0, CPUID_7_EBX_PT);
    const struct facts pt =
        with_number(with_number(broken, FACT_MODULE_VERSION, 2), FACT_GUEST_PT, 1);
    const struct facts both = with_number(pt, FACT_ADAPTIVE_PEBS, 1);

    EXPECT_ANSWER(fixture_offering(both, 0x164c5), PEBS_VIA_PT, "yes measured");
    EXPECT_ANSWER(fixture_offering(both, 0x64c5), PEBS_VIA_PT, "no measured cpu-no-pebs-via-pt");
    EXPECT_ANSWER(pt, PEBS_VIA_PT, "no measured kvm-no-pebs-via-pt");
    EXPECT_ANSWER(fixture_offering(broken, 0x124c5), PEBS_VIA_PT,
                  "no measured kvm-no-pebs-via-pt kvm-pt-broken");
    EXPECT_ANSWER(with_number(fixture_offering(both, 0x164c5), FACT_EPT, 0), PEBS_VIA_PT,
                  "no measured ept-disabled");
}

TEST(a_pebs_without_events_is_no_danger)
{
    const struct verdict verdict = verdict_of(fixture_host("emulated-sierra-forest-6.12"));

    CU_ASSERT(verdict.offers_pebs == STATE_YES && !verdict.unsafe);
}

TEST(debians_release_is_read_from_its_version)
{
    struct facts debian = with_kernel(ICE_LAKE, "6.1.0-37-amd64");

    EXPECT_ANSWER(debian, PEBS, "yes measured");
    facts_set_text(&debian, FACT_KERNEL_VERSION,
                   "#1 SMP PREEMPT_DYNAMIC Debian 6.1.137-1 (2025-05-07)");
    EXPECT_ANSWER(debian, PEBS, "no measured kernel-cve-2025-37936");
}

TEST(each_warning_has_its_host)
{
    const struct facts ours = with_number(ICE_LAKE, FACT_MODULE_VERSION, 2);
    const struct {
        struct facts facts;
        const char *expected;
    } cases[] = {
        { ours, "" },
        { with_number(ICE_LAKE, FACT_NMI_WATCHDOG, 1), "" },
        { fixture_without_kvm(ours), "kvm-not-asked" },
        { with_kernel(ICE_LAKE, "6.12.28"), "kernel-guest-msrs kernel-cve-2026-97960" },
        { with_number(with_bits(ours, FACT_KVM_CPUID_7, EBX, 0, CPUID_7_EBX_PT), FACT_GUEST_PT, 1),
          "kvm-pt-shared" },
        { fixture_offering(with_number(ours, FACT_ADAPTIVE_PEBS, 1), 0x64c0),
          "adaptive-experimental" },
        { dump_of(0x606a6, 0, 0, "6.1"), "kernel-patch-assumed" },
        { dump_of(0xa06f3, 0, 0, "6.12.122"), "pebs-format-assumed" },
        { dump_of(0x400f10, 0, 0, "6.12.122"), "pebs-format-assumed" },
    };

    FOR_EACH(each, cases) {
        const struct verdict verdict = verdict_of(each->facts);

        EXPECT_TEXT(reason_ids(&verdict.warnings), each->expected);
    }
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

/* Its MISC_ENABLE denies the older kind, and stock KVM then offers none. */
TEST(architectural_pebs_takes_our_modules)
{
    const struct facts stock = with_number(
        fixture_offering(with_signature(ICE_LAKE, 0x400f10), 0x2000), FACT_MISC_ENABLE, 0x851089);
    const struct facts mediated = with_number(stock, FACT_MEDIATED_PMU, 1);
    struct facts ours = with_number(with_our_modules(ICE_LAKE), FACT_ADAPTIVE_PEBS, 1);

    EXPECT_ANSWER(stock, PEBS, "no measured arch-pebs");
    EXPECT_ANSWER(with_number(mediated, FACT_NMI_WATCHDOG, 0), COUNTERS,
                  "no measured kvm-mediated-arch-pebs");

    ours = with_number(with_number(ours, FACT_MEDIATED_PMU, 1), FACT_NMI_WATCHDOG, 0);
    ours = with_number(fixture_offering(ours, 0xefff), FACT_MISC_ENABLE, 0x851089);
    EXPECT_ANSWER(with_signature(ours, 0x400f10), PEBS_MEM, "yes measured");
    EXPECT_ANSWER(with_signature(ours, 0xd06d0), PEBS_MEM, "yes measured");
}

TEST(a_guest_may_gain_timed_records_and_not_lose_them)
{
    const struct facts plain = fixture_offering(ICE_LAKE, 0x25c0),
                       timed = fixture_offering(ICE_LAKE, 0x225c0);
    const struct pool_key without = pool_key_from_facts(&plain), with = pool_key_from_facts(&timed);
    char why[160];

    CU_ASSERT(!pool_keys_differ(&without, &with, why) && pool_keys_differ(&with, &without, why));
}
