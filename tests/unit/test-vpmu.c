/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pure logic of the kernel code. */
#include "test.h"
#include "vpmu/kvm/pebs_rules.h"

#define MASK ((1ULL << 48) - 1)
#define BEFORE_OVERFLOW(events) (MASK + 1 - (events))

TEST(no_data_cfg_reaches_the_hardware_with_an_unsafe_group)
{
    for (unsigned bit = 0; bit < 64; bit++)
        EXPECT(pebs_plan_entry(1, 1, 1ULL << bit, false).data_cfg == (bit < 3 ? 1ULL << bit : 0),
               "bit %u", bit);
}

TEST(a_counter_runs_only_with_the_record_size_that_it_asked_for)
{
    for (__u64 state = 0; state < 512; state++) {
        __u64 active = state & 7, adaptive = state >> 3 & 7, groups = state >> 6 & 3;
        bool filter = state >> 8;
        struct pebs_plan plan = pebs_plan_entry(active, adaptive, groups, filter);

        for (__u64 counter = 1; counter < 8; counter <<= 1)
            if (active & counter & ~plan.mixed & ~plan.filtered)
                EXPECT(plan.data_cfg == (adaptive & counter ? groups : 0), "state %llx", state);
        EXPECT(!filter || !plan.data_cfg, "state %llx gets round the filter", state);
        EXPECT(filter || (active & ~plan.mixed) || !active, "state %llx withholds everything",
               state);
        EXPECT(groups || !(plan.mixed | plan.filtered), "state %llx withholds basic records",
               state);
    }
}

TEST(the_adaptive_bits_and_the_latency_event_are_recognised)
{
    CU_ASSERT(pebs_gp_is_adaptive(1ULL << 34) && !pebs_gp_is_adaptive(~(1ULL << 34)));
    CU_ASSERT(pebs_fixed_is_adaptive(1ULL << 36, 1) && !pebs_fixed_is_adaptive(~(1ULL << 36), 1));
    CU_ASSERT(pebs_is_latency_event(0x4004301cd) && !pebs_is_latency_event(0x4302cd));
}

TEST(each_loss_has_one_cause)
{
    struct pebs_counter counter = {
        .has_event = true, .scheduled = true, .same_index = true, .enabled_by_perf = true
    };

    CU_ASSERT(pebs_classify(counter) == PEBS_RUNS);
    counter.enabled_by_perf = false;
    CU_ASSERT(pebs_classify(counter) == PEBS_HOST_IN_USE);
    counter.same_index = false;
    CU_ASSERT(pebs_classify(counter) == PEBS_CROSS_MAPPED);
    counter.scheduled = false;
    CU_ASSERT(pebs_classify(counter) == PEBS_NOT_SCHEDULED);
    counter.has_event = false;
    CU_ASSERT(pebs_classify(counter) == PEBS_NO_EVENT);
    counter.mixed = true;
    CU_ASSERT(pebs_classify(counter) == PEBS_MIXED_FORMATS);
    counter.filtered = true;
    CU_ASSERT(pebs_classify(counter) == PEBS_FILTERED);
}

TEST(a_counter_near_its_overflow_stays_alive)
{
    CU_ASSERT(pebs_keep_distance(BEFORE_OVERFLOW(127), MASK, 128) == BEFORE_OVERFLOW(128));
    CU_ASSERT(pebs_keep_distance(BEFORE_OVERFLOW(129), MASK, 128) == BEFORE_OVERFLOW(129));
    CU_ASSERT(pebs_keep_distance(0, MASK, 128) == 0);

    CU_ASSERT(pebs_rearm(3, MASK, true, false) == BEFORE_OVERFLOW(1));
    CU_ASSERT(pebs_rearm(3, MASK, true, true) == 3);
    CU_ASSERT(pebs_rearm(3, MASK, false, false) == 3);
    CU_ASSERT(pebs_rearm(BEFORE_OVERFLOW(500), MASK, true, false) == BEFORE_OVERFLOW(500));
}
