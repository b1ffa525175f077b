/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Constructed observations, for what the lab cannot show. */
#include <errno.h>

#include "fixtures.h"
#include "selftest/diagnosis.h"
#include "test.h"

static struct observations all_working(bool guest)
{
    struct observations seen = { .facts = ICE_LAKE, .pmu_name = "icelake", .max_precise = 3 };

    seen.facts.item[FACT_CPUID_1].leaf[ECX] |= guest ? CPUID_1_ECX_HYPERVISOR : 0;
    FOR_EACH(trial, seen.trial)
        *trial = (struct observation){ .seen = 50, .right = 50 };
    return seen;
}

static const char *fault(const struct diagnosis *diagnosis, enum capability capability)
{
    return reason_ids(&diagnosis->capability[capability]->reasons);
}

TEST(a_host_with_pebs_via_pt_gets_the_line_for_it)
{
    struct observations seen = all_working(false);
    struct diagnosis diagnosis;

    diagnose(&seen, &diagnosis);
    CU_ASSERT(diagnosis.perf_record_via_pt && strstr(diagnosis.perf_record_via_pt, "aux-output"));
    EXPECT_TEXT(diagnosis.operator_message, "");

    seen.trial[TRIAL_PEBS_VIA_PT] = (struct observation){ .error = EOPNOTSUPP };
    diagnose(&seen, &diagnosis);
    CU_ASSERT(!diagnosis.perf_record_via_pt);
    EXPECT_TEXT(fault(&diagnosis, CAPABILITY_PEBS_VIA_PT), "cpu-no-pebs-via-pt");
}

TEST(the_watchdog_is_blamed_for_the_kind_of_output_that_came_second)
{
    struct diagnosis diagnosis;

    for (unsigned watchdog = 0; watchdog < 2; watchdog++) {
        const char *expected = watchdog ? "pebs-output-kept" : "no-right-samples";
        struct observations seen = all_working(false);

        facts_set_number(&seen.facts, FACT_NMI_WATCHDOG, watchdog);
        seen.trial[TRIAL_PEBS_VIA_PT] = (struct observation){ 0 };
        diagnose(&seen, &diagnosis);
        EXPECT_TEXT(fault(&diagnosis, CAPABILITY_PEBS_VIA_PT), expected);

        seen.trial[TRIAL_PEBS_VIA_PT] = seen.trial[TRIAL_LOADS];
        seen.trial[TRIAL_LOADS] = (struct observation){ 0 };
        diagnose(&seen, &diagnosis);
        EXPECT_TEXT(fault(&diagnosis, CAPABILITY_PEBS), expected);
    }
}

TEST(events_that_open_are_still_judged_by_their_samples)
{
    struct observations seen = all_working(true);
    struct diagnosis diagnosis;

    seen.trial[TRIAL_LOADS].right = 20;
    diagnose(&seen, &diagnosis);
    EXPECT_TEXT(fault(&diagnosis, CAPABILITY_PEBS), "pebs-suppressed");

    seen.trial[TRIAL_SAMPLING] = (struct observation){ 0 };
    diagnose(&seen, &diagnosis);
    EXPECT_TEXT(fault(&diagnosis, CAPABILITY_COUNTERS), "no-vpmu");
    CU_ASSERT(strstr(diagnosis.operator_message, "virtual PMU") != NULL);
}

TEST(counters_that_a_precise_event_revives_were_left_over_from_a_reset)
{
    struct observations seen = all_working(true);
    struct diagnosis diagnosis;

    seen.silent_before = 1;
    diagnose(&seen, &diagnosis);
    EXPECT_TEXT(reason_ids(&diagnosis.warnings), "pmu-state-stale");

    seen.silent_after = 1;
    diagnose(&seen, &diagnosis);
    EXPECT_TEXT(reason_ids(&diagnosis.warnings), "");
}
