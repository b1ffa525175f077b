/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guests.h"
#include "policy/rules-memory.h"
#include "test.h"

TEST(each_request_on_each_kind_of_host)
{
    static const char *const expected[REQUEST_COUNT][2] = {
        [REQUEST_NONE] = { "not-requested none", "not-requested none" },
        [REQUEST_REQUIRE] = { "granted pebs", "refused none skylake-class" },
        [REQUEST_FORCE] = { "granted pebs", "refused none skylake-class" },
        [REQUEST_OPTIONAL] = { "granted pebs", "degraded counters skylake-class" },
        [REQUEST_DISABLE] = { "opted-out none", "opted-out none" },
        [REQUEST_FORBID] = { "refused none request-forbids", "opted-out none" },
    };

    for (enum request request = 0; request < REQUEST_COUNT; request++) {
        EXPECT_DEFINE(ICE_LAKE, "", GUEST(.requests.policy[CAPABILITY_PEBS] = request),
                      expected[request][0]);
        EXPECT_DEFINE(SKYLAKE, "", GUEST(.requests.policy[CAPABILITY_PEBS] = request),
                      expected[request][1]);
    }
}

TEST(explicit_choices_are_conflicts)
{
    const struct {
        struct guest guest;
        const char *expected;
    } cases[] = {
        { GUEST(OPTIONAL, .pmu = STATE_NO), "degraded none guest-pmu-off" },
        { GUEST(OPTIONAL, .confidential = true), "degraded none guest-confidential" },
        { { OPTIONAL }, "degraded none guest-not-kvm" },
        { GUEST(OPTIONAL, .ds = STATE_NO), "degraded counters guest-feature-off" },
        { GUEST(OPTIONAL, .dtes64 = STATE_NO), "degraded counters guest-feature-off" },
        { GUEST(OPTIONAL, .pdcm = STATE_NO), "degraded counters guest-feature-off" },
        { GUEST(OPTIONAL, .cpu = CPU_NAMED, .model = "Skylake-Server"),
          "degraded none guest-cpu-model" },
        { GUEST(OPTIONAL, .cpu = CPU_NAMED, .model = "Icelake-Server-noTSX"), "granted pebs" },
        { GUEST(OPTIONAL, .cpu = CPU_PASSTHROUGH, .migratable = STATE_YES), "granted pebs" },
        { GUEST(OPTIONAL, .virtio_mem = true), "degraded counters guest-virtio-mem" },
        { GUEST(OPTIONAL, .invtsc = STATE_NO), "degraded counters guest-saveable" },
        { GUEST(OPTIONAL, .fixed_tsc = true), "degraded counters guest-saveable" },
        { GUEST(OPTIONAL, .override = "-global"), "degraded counters guest-qemu-override" },
        { GUEST(OPTIONAL, .override = "-global", .override_unmasks = true),
          "refused none guest-qemu-override" },
    };

    FOR_EACH(each, cases)
        EXPECT_DEFINE(ICE_LAKE, "", each->guest, each->expected);
}

TEST(the_lock_must_fit)
{
    struct facts host = ICE_LAKE;

    EXPECT_DEFINE(host, "", GUEST(REQUIRE, .hard_limit = 6 * GIB), "granted pebs");
    EXPECT_DEFINE(host, "", GUEST(REQUIRE, .hard_limit = 6 * GIB, .vcpus = 1),
                  "refused none lock-exceeds-limit");

    facts_set_number(&host, FACT_MEMORY_TOTAL, 4 * GIB);
    struct decision decision = decide(DEFINE, host, "", GUEST(REQUIRE));
    EXPECT_TEXT(summary(decision), "refused none lock-exceeds-host");
    EXPECT_TEXT(reason_detail(&decision.reasons.item[0]),
                "4.0 GiB for the guest and 400 MiB for QEMU, against 4.0 GiB");
}

TEST(a_host_without_invtsc_cannot_block_saving)
{
    struct facts host = ICE_LAKE;

    host.item[FACT_KVM_CPUID_80000007].leaf[EDX] = 0;
    EXPECT_DEFINE(host, "", GUEST(REQUIRE), "refused none guest-saveable");
}

TEST(the_administrator_chooses)
{
    EXPECT_DEFINE(SKYLAKE, "<rule unmet='degrade'/>", GUEST(REQUIRE),
                  "degraded counters skylake-class");
    EXPECT_DEFINE(SKYLAKE, "<rule host-class='no-pebs' unmet='degrade'/>", GUEST(REQUIRE),
                  "refused none skylake-class");
    EXPECT_DEFINE(SKYLAKE, "<rule host-class='skylake-class' lbr='allow' leaks='allow'/>",
                  GUEST(OPTIONAL), "degraded lbr skylake-class");
    EXPECT_DEFINE(SKYLAKE, "<rule lowest-tier='lbr'/>", GUEST(OPTIONAL),
                  "refused none skylake-class below-lowest-tier");
    EXPECT_DEFINE(ICE_LAKE, "<rule pebs='deny'/><rule domain='db*' pebs='allow'/>", GUEST(REQUIRE),
                  "refused none policy-denies");
    EXPECT_DEFINE(ICE_LAKE, "<rule pebs='deny'/><rule domain='web?' pebs='allow'/>", GUEST(REQUIRE),
                  "granted pebs");
    EXPECT_DEFINE(ICE_LAKE, "<rule lock='require'/>", GUEST(REQUIRE), "refused none lock-missing");
    EXPECT_DEFINE(ICE_LAKE, "<rule lock='require'/>", GUEST(REQUIRE, .locked = true),
                  "granted pebs");
    EXPECT_DEFINE(ICE_LAKE, "<rule saving='allow'/>", GUEST(REQUIRE, .fixed_tsc = true),
                  "refused none guest-saveable");
    EXPECT_DEFINE(ICE_LAKE, "<broken/>", GUEST(OPTIONAL), "refused none policy-invalid");
    EXPECT_DEFINE(ICE_LAKE, "<broken/>", GUEST(.requests.policy[CAPABILITY_PEBS] = REQUEST_DISABLE),
                  "opted-out none");
}

TEST(lbr_is_not_given_where_pebs_would_come_with_it)
{
    EXPECT_DEFINE(ICE_LAKE, "<rule pebs='deny' lbr='allow'/>", GUEST(OPTIONAL),
                  "degraded counters policy-denies");
    EXPECT_DEFINE(fixture_offering(SKYLAKE, 0x23c5), "<rule lbr='allow'/>", GUEST(OPTIONAL),
                  "degraded counters skylake-class");
}

TEST(ds_is_never_hidden_under_migratable_off)
{
    struct plan plan = decide(DEFINE, SKYLAKE, "", GUEST(OPTIONAL, UNMASKED)).plan;

    CU_ASSERT(plan.migratable == STATE_UNKNOWN && !plan.hide_ds && !plan.hide_dtes64);
    plan = decide(DEFINE, ICE_LAKE, "<rule pebs='deny'/>", GUEST(OPTIONAL, UNMASKED)).plan;
    CU_ASSERT(plan.migratable == STATE_YES && plan.hide_ds && plan.hide_dtes64);
}

TEST(a_start_is_held_against_the_host_as_it_is)
{
    struct facts unsafe = fixture_offering(ICE_LAKE, 0x64c5), replayed = ICE_LAKE;

    replayed.source = SOURCE_CAPTURE;
    EXPECT_START(ICE_LAKE, "", GUEST(REQUIRE, GRANTED), "granted pebs");
    EXPECT_START(SKYLAKE, "", GUEST(REQUIRE, GRANTED), "refused none skylake-class");
    EXPECT_START(SKYLAKE, "", GUEST(OPTIONAL, GRANTED), "degraded counters skylake-class");
    EXPECT_START(unsafe, "<rule unmet='degrade'/>", GUEST(OPTIONAL, GRANTED),
                 "refused none kvm-adaptive-leak");
    EXPECT_START(ICE_LAKE, "", GUEST(OPTIONAL, UNMASKED), "refused none lock-missing");
    EXPECT_START(ICE_LAKE, "<rule pebs='deny'/>", GUEST(OPTIONAL, GRANTED),
                 "refused none policy-denies");
    EXPECT_START(fixture_without_kvm(ICE_LAKE), "", GUEST(OPTIONAL, GRANTED),
                 "refused none not-measured");
    EXPECT_START(replayed, "", GUEST(REQUIRE, GRANTED), "refused none not-measured");
    EXPECT_START(ICE_LAKE, "", GUEST(REQUIRE), "refused none not-configured");
    EXPECT_START(ICE_LAKE, "", GUEST(.requests.policy[CAPABILITY_PEBS] = REQUEST_DISABLE, GRANTED),
                 "refused none pebs-unwanted");
    EXPECT_START(ICE_LAKE, "<broken/>", GUEST(OPTIONAL, GRANTED), "refused none policy-invalid");
    EXPECT_START(ICE_LAKE, "<broken/>", GUEST(OPTIONAL), "degraded none policy-invalid");
}

TEST(no_guest_arrives_without_its_pebs_registers)
{
    const struct guest saveable = GUEST(REQUIRE, GRANTED, .fixed_tsc = true);

    EXPECT_DECISION(ARRIVAL_LIVE_MIGRATION, ICE_LAKE, "<rule saving='allow'/>", saveable,
                    "refused none live-migration");
    EXPECT_DECISION(ARRIVAL_LIVE_MIGRATION, SKYLAKE, "", saveable, "refused none live-migration");
    EXPECT_DECISION(ARRIVAL_LIVE_MIGRATION, SKYLAKE, "", GUEST(OPTIONAL),
                    "degraded none skylake-class");
    EXPECT_DECISION(ARRIVAL_RESTORE, ICE_LAKE, "<rule saving='allow'/>", saveable,
                    "refused none restored-without-pebs-state");
}

TEST(a_restore_gives_no_guest_that_had_no_pebs_a_warning_or_a_refusal)
{
    const struct guest forbidding = GUEST(.requests.policy[CAPABILITY_PEBS] = REQUEST_FORBID);

    CU_ASSERT(decide(ARRIVAL_RESTORE, ICE_LAKE, "", GUEST(OPTIONAL)).warnings.count == 0);
    EXPECT_DECISION(ARRIVAL_RESTORE, ICE_LAKE, "", forbidding, "opted-out none");
    EXPECT_START(ICE_LAKE, "", forbidding, "refused none request-forbids");
    EXPECT_DECISION(ARRIVAL_LIVE_MIGRATION, SKYLAKE, TRUSTED, GUEST(OPTIONAL, UNMASKED),
                    "degraded lbr skylake-class");
}

TEST(a_degraded_start_has_the_tier_of_its_xml)
{
    const char *picky = "<rule unmet='degrade' lowest-tier='counters'/>";

    EXPECT_START(SKYLAKE, picky, GUEST(REQUIRE, .pmu = STATE_YES),
                 "degraded counters skylake-class");
    EXPECT_START(SKYLAKE, picky, GUEST(REQUIRE, .cpu = CPU_PASSTHROUGH),
                 "degraded counters skylake-class");
    EXPECT_START(SKYLAKE, picky, GUEST(REQUIRE), "refused none skylake-class below-lowest-tier");
}

TEST(the_lbr_tier_unmasks_without_locking_and_respects_the_cpu)
{
    const char *rule = "<rule lbr='allow'/>" TRUSTED;
    struct decision decision = decide(DEFINE, SKYLAKE, rule, GUEST(OPTIONAL));

    CU_ASSERT(decision.plan.passthrough && decision.plan.migratable == STATE_NO);
    CU_ASSERT(!decision.plan.lock && !decision.locked_bytes && !decision.saveable);
    CU_ASSERT(decide(DEFINE, SKYLAKE, rule, GUEST(OPTIONAL, .fixed_tsc = true)).saveable);
    EXPECT_DEFINE(SKYLAKE, rule, GUEST(OPTIONAL, .other_identity = true),
                  "degraded counters skylake-class guest-cpu-model");
}

TEST(a_grant_passes_on_the_hosts_warnings)
{
    struct facts host = with_kernel(ICE_LAKE, "6.12.113");

    host.source = SOURCE_CAPTURE;
    struct decision decision = decide(DEFINE, host, "", GUEST(REQUIRE, .perf_events = true));
    EXPECT_TEXT(reason_ids(&decision.warnings),
                "not-this-host kernel-cve-2026-97960 kvm-keeps-pmu-state guest-perf-events");
    CU_ASSERT(decision.locked_bytes == 4 * GIB + 400 * MIB);
}

TEST(format_0_is_seen_with_a_pmu_and_the_debug_store_under_the_mask)
{
    const struct {
        struct guest guest;
        bool expected;
    } cases[] = {
        { GUEST(.cpu = CPU_PASSTHROUGH), true },
        { GUEST(.cpu = CPU_PASSTHROUGH, .pmu = STATE_NO), false },
        { GUEST(.cpu = CPU_PASSTHROUGH, .ds = STATE_NO), false },
        { GUEST(.cpu = CPU_PASSTHROUGH, .dtes64 = STATE_NO), false },
        { GUEST(UNMASKED), false },
        { { .cpu = CPU_PASSTHROUGH }, false },
        { GUEST(.cpu = CPU_HOST_MODEL), false },
        { GUEST(.cpu = CPU_HOST_MODEL, .pmu = STATE_YES), true },
        { GUEST(.cpu = CPU_NAMED, .pmu = STATE_YES, .ds = STATE_YES), false },
        { GUEST(.cpu = CPU_NAMED, .pmu = STATE_YES, .ds = STATE_YES, .dtes64 = STATE_YES), true },
    };
    const struct guest opting_out =
        GUEST(.requests.policy[CAPABILITY_PEBS] = REQUEST_DISABLE, .cpu = CPU_PASSTHROUGH);
    struct decision decision = decide(DEFINE, ICE_LAKE, "", opting_out);
    struct guest insisting = opting_out;

    insisting.ds = insisting.dtes64 = STATE_YES;
    FOR_EACH(each, cases)
        EXPECT(guest_sees_format_0(&each->guest) == each->expected, "case %td", each - cases);
    CU_ASSERT(decision.plan.hide_ds && decision.plan.hide_dtes64 && !decision.warnings.count);
    decision = decide(DEFINE, ICE_LAKE, "", insisting);
    EXPECT_TEXT(reason_ids(&decision.warnings), "guest-format-0");
    CU_ASSERT(decide(DEFINE, SKYLAKE, "", opting_out).warnings.count == 0);
}

TEST(a_rule_applies_only_where_it_matches)
{
    const char *rule = "<rule flavor='*.pebs' request='require'/>";

    EXPECT_DEFINE(ICE_LAKE, rule, GUEST(.flavor = "m1.pebs"), "granted pebs");
    EXPECT_DEFINE(ICE_LAKE, rule, GUEST(.flavor = "m1.pebs-not"), "not-requested none");
    EXPECT_DEFINE(ICE_LAKE, "<rule flavor='*' pebs='deny'/>", GUEST(REQUIRE), "granted pebs");
    EXPECT_DEFINE(ICE_LAKE, "<rule host-class='unknown' pebs='deny'/>", GUEST(REQUIRE),
                  "granted pebs");
}

TEST(a_lock_must_fit_beside_the_others)
{
    struct verdict host = { .memory_total = 16 * GIB, .memory_held = 11 * GIB };
    struct reasons fits = { 0 }, too_much = { 0 }, from_the_pool = { 0 };

    lock_find_conflicts(&GUEST(GRANTED), &host, true, &fits);
    host.memory_held += 400 * MIB;
    lock_find_conflicts(&GUEST(GRANTED), &host, true, &too_much);
    lock_find_conflicts(&GUEST(GRANTED, .hugepage_memory = 4 * GIB), &host, true, &from_the_pool);
    CU_ASSERT(fits.count == 0 && from_the_pool.count == 0);
    EXPECT_TEXT(reason_ids(&too_much), "lock-exceeds-rest");
}

#define REQUIRE_MEM .requests.policy[CAPABILITY_PEBS_MEM] = REQUEST_REQUIRE
#define REQUIRE_LBR .requests.policy[CAPABILITY_LBR] = REQUEST_REQUIRE
#define LBR_FORMAT(format) .cpu = CPU_PASSTHROUGH, .sets_lbr_format = true, .lbr_format = (format)

TEST(every_request_is_held_at_every_start)
{
    struct facts ours =
        with_number(with_number(fixture_offering(ICE_LAKE, 0x64c5), FACT_MODULE_VERSION, 2),
                    FACT_ADAPTIVE_PEBS, 1);

    EXPECT_START(ours, "", GUEST(REQUIRE_MEM, GRANTED), "granted pebs");
    EXPECT_START(ICE_LAKE, "", GUEST(REQUIRE_MEM, GRANTED),
                 "refused none kvm-no-adaptive kvm-no-load-latency");
    EXPECT_START(ours, "",
                 GUEST(REQUIRE, GRANTED, .requests.policy[CAPABILITY_PEBS_MEM] = REQUEST_DISABLE),
                 "refused none opt-out-unmet");

    EXPECT_START(ours, "", GUEST(REQUIRE_LBR, LBR_FORMAT(5)), "granted lbr");
    EXPECT_START(ours, "", GUEST(REQUIRE_LBR, LBR_FORMAT(7)), "refused none guest-lbr-format");
    EXPECT_START(ours, "<rule lbr='deny' unmet='degrade'/>", GUEST(REQUIRE_LBR, LBR_FORMAT(5)),
                 "refused none policy-denies-lbr");
    EXPECT_START(SKYLAKE, TRUSTED, GUEST(REQUIRE_LBR, UNMASKED), "granted lbr");
    EXPECT_START(ICE_LAKE, "", GUEST(REQUIRE_LBR, UNMASKED), "refused none pebs-unwanted");
}

#define BY_PROPERTY \
    .emulator = EMULATOR_OURS, .pebs_property = true, .pmu = STATE_YES, .locked = true, NO_LBR

TEST(pt_parts_two_hosts_only_for_a_guest_that_takes_it)
{
    const struct facts without = with_number(with_our_modules(ICE_LAKE), FACT_QEMU_PEBS, 1);
    const struct facts with = with_number(without, FACT_GUEST_PT, 1);
    const struct facts *const hosts[] = { &without, &with };

    for (int from = 0; from < 2; from++) {
        struct guest guest = GUEST(OPTIONAL, BY_PROPERTY, .pool = pool_key_from_facts(hosts[from]));

        guest.intel_pt = STATE_NO;
        EXPECT_DECISION(ARRIVAL_RESTORE, *hosts[!from], "", guest, "granted pebs");
        guest.intel_pt = STATE_UNKNOWN;
        guest.cpu = CPU_PASSTHROUGH;
        EXPECT_DECISION(ARRIVAL_RESTORE, *hosts[!from], "", guest, "refused none other-pool");
    }
}

TEST(with_our_qemu_a_guest_arrives_wherever_its_pebs_is_the_same)
{
    const struct facts host = with_number(ICE_LAKE, FACT_QEMU_PEBS, 1);
    struct guest guest = GUEST(OPTIONAL, BY_PROPERTY, .pool = pool_key_from_facts(&host));

    EXPECT_DECISION(ARRIVAL_LIVE_MIGRATION, host, "", guest, "granted pebs");
    EXPECT_DECISION(ARRIVAL_RESTORE, host, "", guest, "granted pebs");
    EXPECT_START(with_number(host, FACT_QEMU_PEBS, 0), "", guest, "refused none qemu-no-pebs");
    EXPECT_START(with_number(SKYLAKE, FACT_QEMU_PEBS, 1), "", guest, "refused none skylake-class");
    EXPECT_START(host, "", GUEST(REQUIRE, GRANTED), "granted pebs");

    guest.requests.policy[CAPABILITY_PEBS_MEM] = REQUEST_REQUIRE;
    EXPECT_DECISION(ARRIVAL_RESTORE, host, "", guest,
                    "degraded pebs kvm-no-adaptive kvm-no-load-latency");
    guest.requests.policy[CAPABILITY_PEBS_MEM] = REQUEST_NONE;

    guest.pool.value[POOL_COUNTERS]++;
    EXPECT_DECISION(ARRIVAL_LIVE_MIGRATION, host, "", guest, "refused none other-pool");
    EXPECT_DECISION(ARRIVAL_RESTORE, host, "", guest, "refused none other-pool");
    CU_ASSERT(decide(ARRIVAL_RESTORE, host, "", guest).optional_would_fail);
    EXPECT_START(host, "", guest, "granted pebs");
    guest.locked = false;
    EXPECT_START(host, "", guest, "refused none lock-missing");
}
