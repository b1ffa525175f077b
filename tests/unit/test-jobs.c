/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which jobs work, and whether the fix for the others is true. */
#include "guests.h"
#include "host/forecast.h"
#include "test.h"

#define SAPPHIRE_RAPIDS fixture_host("emulated-sapphire-rapids-6.12")
#define SIERRA_FOREST fixture_host("emulated-sierra-forest-6.12")

/* Of the jobs that take only counters, the tools come last. */
#define TOOLS " rr papi bpftrace"

static const char *working(const struct job_answer *jobs)
{
    static char text[512];

    *text = '\0';
    FOR_EACH_JOB(job)
        if (jobs[job].state == STATE_YES)
            text_format(text + strlen(text), sizeof(text) - strlen(text), "%s%s", *text ? " " : "",
                        job_definitions[job].id);
    return text;
}

static struct job_answer job_on(struct facts facts, enum job job)
{
    return verdict_of(facts).job[job];
}

static bool any_fix_has(struct facts facts, const char *words)
{
    const struct verdict verdict = verdict_of(facts);
    bool found = false;

    FOR_EACH_JOB(job)
        found |= verdict.job[job].state != STATE_YES && strstr(verdict.job[job].fix, words);
    FOR_EACH(answer, verdict.capability)
        FOR_EACH_REASON(reason, &answer->reasons)
            found |= strstr(reason_fix(reason), words) != NULL;
    return found;
}

TEST(a_host_says_which_jobs_work)
{
    const struct {
        struct facts facts;
        const char *expected;
    } cases[] = {
        { ICE_LAKE, "perf-stat perf-stat-full perf-record precise-loads" TOOLS },
        { SAPPHIRE_RAPIDS, "perf-stat perf-record instructions-pp" TOOLS },
        { SIERRA_FOREST, "perf-stat perf-record" TOOLS },
        { dump_of(0x50654, 0, 0, "6.12"), "perf-stat perf-record" TOOLS },
        { without(SKYLAKE, FACT_NMI_WATCHDOG), "perf-stat perf-record" TOOLS },
    };

    FOR_EACH(each, cases) {
        const struct verdict verdict = verdict_of(each->facts);

        EXPECT_TEXT(working(verdict.job), each->expected);
    }
    CU_ASSERT(job_on(SAPPHIRE_RAPIDS, JOB_PRECISE_LOADS).reason == REASON_SHORT_PERIOD);
    CU_ASSERT(job_on(SAPPHIRE_RAPIDS, JOB_STAT_FULL).reason == REASON_NMI_WATCHDOG);
    CU_ASSERT(job_on(without(SKYLAKE, FACT_NMI_WATCHDOG), JOB_STAT_FULL).state == STATE_UNKNOWN);
}

TEST(a_guest_has_only_the_jobs_of_what_it_gets)
{
    const struct facts ours = with_our_modules(ICE_LAKE);
    struct decision decision = decide(DEFINE, ours, "", GUEST(REQUIRE));

    CU_ASSERT(jobs_count_working(decision.job) == JOB_COUNT - 2 &&
              decision.job[JOB_PERF_TEST].state == STATE_NO);
    EXPECT_TEXT(decision.job[JOB_TRACING].fix, "Run 'pebsprobe setup --request pt'.");

    decision =
        decide(DEFINE, ours, "", GUEST(.requests.policy[CAPABILITY_COUNTERS] = REQUEST_REQUIRE));
    EXPECT_TEXT(working(decision.job), "perf-stat perf-stat-full perf-record" TOOLS);
    EXPECT_TEXT(decision.job[JOB_MEM].fix, "Add a request for pebs-mem.");

    decision = decide(DEFINE, ours, "", GUEST(OPTIONAL, .virtio_mem = true));
    CU_ASSERT(decision.job[JOB_MEM].reason == REASON_VIRTIO_MEM);
    decision = decide(DEFINE, ICE_LAKE, TRUSTED, GUEST(REQUIRE));
    CU_ASSERT(decision.job[JOB_BRANCH_STACKS].state == STATE_YES && decision.leaks);
}

TEST(our_modules_are_offered_only_where_they_help)
{
    const struct facts cascade_lake = with_signature(SKYLAKE, 0x50657);
    const struct verdict verdict = verdict_of(cascade_lake);

    FOR_EACH_CAPABILITY(each) {
        if (each != CAPABILITY_LBR)
            FOR_EACH_REASON(reason, &verdict.capability[each].reasons)
                EXPECT(!strstr(reason_fix(reason), "pebsprobe"), "%s", reason_fix(reason));
    }
    CU_ASSERT(strstr(job_on(cascade_lake, JOB_BRANCH_STACKS).fix, "our KVM modules") != NULL);
    CU_ASSERT(strstr(job_on(SIERRA_FOREST, JOB_MEM).fix, "our KVM modules") != NULL);
    CU_ASSERT(strstr(job_on(SIERRA_FOREST, JOB_TOPDOWN).fix, "Xeon") != NULL);
    CU_ASSERT(any_fix_has(dump_of(0x400f10, 0xffdd4430, 0, "7.3.1"), "setup --mediated"));
    CU_ASSERT(!any_fix_has(with_number(ICE_LAKE, FACT_MODULE_VERSION, 2), "Install pebsprobe-kvm"));
}

TEST(no_package_is_offered_that_cannot_be_built)
{
    static const struct {
        const char *release;
        bool modules, qemu;
    } vendors[] = {
        { "6.8.0-45-generic", true, true },
        { "5.14.0-503.16.1.el9_5.x86_64", false, false },
        { "6.12.0-55.el10.x86_64", true, false },
        { "6.14.8-2-pve", true, false },
    };

    FOR_EACH(vendor, vendors) {
        const struct facts host =
            with_number(with_kernel(ICE_LAKE, vendor->release), FACT_QEMU_PEBS, 0);
        const struct guest guest =
            GUEST(REQUIRE, .emulator = EMULATOR_DEFAULT, .cpu = CPU_PASSTHROUGH);

        EXPECT(any_fix_has(host, "installs our KVM") == vendor->modules, "%s", vendor->release);
        EXPECT(decide(DEFINE, host, "", guest).our_qemu_would_help == vendor->qemu, "%s",
               vendor->release);
    }
    CU_ASSERT(!any_fix_has(with_kernel(ICE_LAKE, "6.1.195"), "our KVM modules"));
    CU_ASSERT(!any_fix_has(with_kernel(ICE_LAKE, "6.1.195"), "pebsprobe check"));
    CU_ASSERT(any_fix_has(with_kernel(ICE_LAKE, "7.3.8"), "our KVM modules"));
}

TEST(the_fix_for_a_model_is_the_least_change)
{
    const struct guest guest = GUEST(REQUIRE, .emulator = EMULATOR_DEFAULT, .cpu = CPU_NAMED,
                                     .model = "Skylake-Server-IBRS", .other_identity = true);
    struct decision decision = decide(DEFINE, with_number(ICE_LAKE, FACT_QEMU_PEBS, 1), "", guest);

    EXPECT_TEXT(reason_fix(&decision.reasons.item[0]), "Use the model Icelake-Server.");
    EXPECT_TEXT(reason_detail(&decision.reasons.item[0]), "Skylake-Server-IBRS on Ice Lake-SP");
    decision = decide(DEFINE, ICE_LAKE, "", guest);
    CU_ASSERT(strstr(reason_fix(&decision.reasons.item[0]), "host-passthrough") != NULL);
}

TEST(the_forecast_without_our_modules_is_the_stock_host)
{
    const struct facts stock = fixture_host("emulated-icelake-sp-6.12");
    struct facts forecast = with_our_modules(stock);

    CU_ASSERT(job_on(forecast, JOB_MEM).state == STATE_YES);
    facts_without_modules(&forecast);

    const struct verdict expected = verdict_of(stock), actual = verdict_of(forecast);
    CU_ASSERT(actual.leaks == expected.leaks);
    FOR_EACH_CAPABILITY(each)
        CU_ASSERT(actual.capability[each].state == expected.capability[each].state);
}

TEST(a_start_on_an_outdated_qemu_is_warned_of)
{
    const struct guest guest = GUEST(REQUIRE, .emulator = EMULATOR_OURS, .pebs_property = true,
                                     .pmu = STATE_YES, .locked = true, NO_LBR);
    const struct facts host = with_number(ICE_LAKE, FACT_QEMU_PEBS, 1);
    struct decision current = decide(ARRIVAL_BOOT, host, "", guest);
    struct decision outdated =
        decide(ARRIVAL_BOOT, with_number(host, FACT_QEMU_OUTDATED, 1), "", guest);

    CU_ASSERT(!reasons_contain(&current.warnings, REASON_QEMU_OUTDATED));
    CU_ASSERT(reasons_contain(&outdated.warnings, REASON_QEMU_OUTDATED));
}
