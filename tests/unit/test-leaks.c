/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a guest must not get: a thing that leaks, or that the policy denies. */
#include "guests.h"
#include "test.h"

#define ASKING(capability, request) .requests.policy[CAPABILITY_##capability] = REQUEST_##request

static bool hides_lbr(struct decision decision)
{
    return decision.outcome != OUTCOME_REFUSED && decision.plan.set_lbr_format &&
           decision.plan.lbr_format == 0;
}

TEST(stock_kvm_gives_the_lbr_to_trusted_guests_only)
{
    CU_ASSERT(hides_lbr(decide(DEFINE, ICE_LAKE, "", GUEST(REQUIRE))));
    CU_ASSERT(hides_lbr(decide(DEFINE, ICE_LAKE, "<rule lbr='allow'/>", GUEST(REQUIRE))));
    CU_ASSERT(hides_lbr(decide(DEFINE, SKYLAKE, "", GUEST(OPTIONAL, UNMASKED))));
    CU_ASSERT(hides_lbr(decide(DEFINE, SKYLAKE, "", GUEST(ASKING(PEBS, DISABLE), UNMASKED))));
    CU_ASSERT(!hides_lbr(decide(DEFINE, ICE_LAKE, TRUSTED, GUEST(REQUIRE))));
    CU_ASSERT(!hides_lbr(decide(DEFINE, with_our_modules(ICE_LAKE), "", GUEST(REQUIRE))));

    EXPECT_DEFINE(ICE_LAKE, "", GUEST(ASKING(LBR, REQUIRE)), "refused none kvm-lbr-leak");
    EXPECT_DEFINE(SKYLAKE, "", GUEST(ASKING(LBR, OPTIONAL)), "degraded counters kvm-lbr-leak");
    EXPECT_DEFINE(SKYLAKE, "<rule lbr='allow'/>", GUEST(OPTIONAL),
                  "degraded counters skylake-class");
    EXPECT_DEFINE(ICE_LAKE, TRUSTED, GUEST(ASKING(LBR, REQUIRE)), "granted lbr");
    EXPECT_DEFINE(ICE_LAKE, "", GUEST(REQUIRE, .sets_lbr_format = true, .lbr_format = 5),
                  "refused none kvm-lbr-leak");
}

TEST(a_guest_with_a_leaking_lbr_arrives_in_no_way)
{
    const struct facts host = with_number(ICE_LAKE, FACT_QEMU_PEBS, 1);
    const struct guest guest = GUEST(OPTIONAL, .emulator = EMULATOR_OURS, .pebs_property = true,
                                     .pmu = STATE_YES, .locked = true);

    for (int arrival = ARRIVAL_BOOT; arrival <= ARRIVAL_LIVE_MIGRATION; arrival++) {
        EXPECT_DECISION(arrival, host, "", guest, "refused none kvm-lbr-leak");
        EXPECT_DECISION(arrival, host, TRUSTED, guest, "granted pebs");
    }
}

TEST(the_pt_of_stock_kvm_is_hidden_too)
{
    const struct facts host = with_bits(ICE_LAKE, FACT_KVM_CPUID_7, EBX, 0, CPUID_7_EBX_PT);

    CU_ASSERT(decide(DEFINE, host, "", GUEST(REQUIRE)).plan.intel_pt == STATE_NO);
    CU_ASSERT(decide(DEFINE, ICE_LAKE, "", GUEST(REQUIRE)).plan.intel_pt == STATE_UNKNOWN);
    EXPECT_DEFINE(host, "", GUEST(ASKING(PT, REQUIRE)), "refused none kvm-pt-broken");
    EXPECT_DEFINE(host, TRUSTED, GUEST(ASKING(PT, REQUIRE)), "granted counters");
    EXPECT_DEFINE(host, "", GUEST(REQUIRE, .intel_pt = STATE_YES), "refused none kvm-pt-broken");
    EXPECT_START(host, "", GUEST(REQUIRE, GRANTED), "refused none kvm-pt-broken");
}

TEST(the_policy_can_deny_each_capability)
{
    struct facts host =
        with_bits(with_our_modules(ICE_LAKE), FACT_KVM_CPUID_7, EBX, 0, CPUID_7_EBX_PT);

#define TURN_ON(name, code, ...) facts_set_number(&host, FACT_##code, 1);
    PEBSPROBE_SWITCHES(TURN_ON)
    facts_set_number(&host, FACT_QEMU_PEBS, 1);
    host = fixture_offering(host, 0x1e4c5);
    FOR_EACH_CAPABILITY(each) {
        struct guest asking = GUEST(.emulator = EMULATOR_DEFAULT);
        struct guest bystander =
            GUEST(OPTIONAL, .emulator = EMULATOR_DEFAULT, .cpu = CPU_PASSTHROUGH);
        char rule[64], both[128];

        asking.requests.policy[each] = REQUEST_REQUIRE;
        text_format(rule, sizeof(rule), "<rule %s='deny'/>", capability_names[each]);
        text_format(both, sizeof(both), "%s<rule %s='allow'/>", rule, capability_names[each]);
        EXPECT(decide(DEFINE, host, rule, asking).outcome == OUTCOME_REFUSED, "%s", rule);
        EXPECT(decide(DEFINE, host, both, asking).outcome == OUTCOME_GRANTED, "%s", both);

        /* Nor does it come along with something else. */
        const struct decision decision = decide(DEFINE, host, rule, bystander);
        EXPECT(capability_in(decide(DEFINE, host, "", bystander).gets, each), "%s", rule);
        EXPECT(decision.outcome != OUTCOME_REFUSED && !capability_in(decision.gets, each), "%s",
               rule);
    }
    EXPECT_START(host, "<rule lbr='deny'/>", GUEST(REQUIRE, WITH_LBR),
                 "refused none policy-denies-lbr");
}

TEST(no_guest_counts_with_the_tables_of_another_cpu)
{
    const struct facts granite = fixture_offering(with_signature(ICE_LAKE, 0xa06d1), 0x25c0);
    static const char *const cases[][2] = {
        { "Cascadelake-Server-v4", "refused none guest-cpu-model" },
        { "Icelake-Server", "refused none guest-cpu-model" },
        { "Penryn", "refused none guest-cpu-model" },
        { "GraniteRapids", "granted counters" },
        { "kvm64", "granted counters" }, /* Linux has only the architectural events for it */
    };

    FOR_EACH(each, cases) {
        struct guest guest = GUEST(ASKING(COUNTERS, REQUIRE), .cpu = CPU_NAMED);

        text_copy(guest.model, sizeof(guest.model), (*each)[0]);
        EXPECT_DEFINE(granite, "", guest, (*each)[1]);
    }

    const struct guest nearest = GUEST(ASKING(COUNTERS, REQUIRE), .cpu = CPU_HOST_MODEL);
    CU_ASSERT(decide(DEFINE, granite, "", nearest).plan.passthrough);
    CU_ASSERT(!decide(DEFINE, SKYLAKE, "", nearest).plan.passthrough);
}
