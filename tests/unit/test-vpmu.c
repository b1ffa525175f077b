/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pure logic of the kernel code. */
#include "test.h"
#include "vpmu/include/asm/kvm_extra_regs.h"
#include "vpmu/include/asm/kvm_pebs_count.h"
#include "vpmu/include/asm/kvm_topdown.h"
#include "vpmu/kvm/pebs_rules.h"

#define MASK ((1ULL << 48) - 1)
#define BEFORE_OVERFLOW(events) (MASK + 1 - (events))

TEST(no_data_cfg_reaches_the_hardware_with_an_unsafe_group)
{
    for (unsigned bit = 0; bit < 64; bit++)
        EXPECT(pebs_plan_entry(1, 1, 1ULL << bit, false, false).data_cfg ==
                   (bit < 3 ? 1ULL << bit : 0),
               "bit %u", bit);
}

TEST(only_the_owner_of_the_lbrs_gets_them_in_records)
{
    struct pebs_plan owner = pebs_plan_entry(3, 1, ~0ULL, false, true),
                     other = pebs_plan_entry(3, 1, ~0ULL, false, false);

    CU_ASSERT(owner.data_cfg == 0x1f00000f && !owner.without_lbr && owner.mixed == 2);
    CU_ASSERT(!other.data_cfg && other.without_lbr == 1 && !other.mixed);
}

TEST(a_counter_runs_only_with_the_record_size_that_it_asked_for)
{
    for (__u64 state = 0; state < 512; state++) {
        __u64 active = state & 7, adaptive = state >> 3 & 7, groups = state >> 6 & 3;
        bool filter = state >> 8;
        struct pebs_plan plan = pebs_plan_entry(active, adaptive, groups, filter, false);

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
    CU_ASSERT(pebs_is_latency_event(0x4305d0) && !pebs_is_latency_event(0x4381d0));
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
    counter.without_lbr = true;
    CU_ASSERT(pebs_classify(counter) == PEBS_WITHOUT_LBR);
    counter.mixed = true;
    CU_ASSERT(pebs_classify(counter) == PEBS_MIXED_FORMATS);
    counter.filtered = true;
    CU_ASSERT(pebs_classify(counter) == PEBS_FILTERED);
    counter.nested = true;
    CU_ASSERT(pebs_classify(counter) == PEBS_NESTED);
}

TEST(an_event_that_makes_way_avoids_the_guests_counters)
{
    CU_ASSERT(pebs_pick_counter(0xfe, 0x03, 0) == 2);
    CU_ASSERT(pebs_pick_counter(0xff, 0x80, 33) == 6);
    CU_ASSERT(pebs_pick_counter(0x06, 0x06, 0) == 1);
}

/* A counter as Intel's manual has it: an overflow arms it, and the next event records. */
struct hardware {
    __u64 value, reload;
    bool armed, status;
    unsigned records;
};

static void count_event(struct hardware *hardware)
{
    if (hardware->armed) {
        hardware->records++;
        hardware->value = hardware->reload;
        hardware->armed = hardware->status = false;
    } else if (!(hardware->value = (hardware->value + 1) & MASK)) {
        hardware->armed = hardware->status = true;
    }
}

struct guest {
    struct hardware hardware;
    struct pebs_count count;
    __u64 value;
};

/* From one VM entry to the exit. */
static void run(struct guest *guest, unsigned events, enum pebs_exit kind)
{
    struct hardware *hardware = &guest->hardware;

    if (pebs_count_enter(&guest->count, guest->value, hardware->value, MASK)) {
        hardware->value = guest->count.hardware;
        hardware->armed = false;
    }
    hardware->status = guest->count.owed;
    while (events-- > 0)
        count_event(hardware);
    guest->value =
        pebs_count_exit(&guest->count, guest->value, hardware->value, MASK, hardware->status, kind);
}

static struct guest guest_with(__u64 start, __u64 reload)
{
    return (struct guest){ .hardware.reload = reload, .value = start };
}

TEST(exits_change_neither_the_records_nor_the_count)
{
    for (__u64 period = 0; period < 10; period++)
        for (unsigned events = 1; events < 12; events++) {
            struct guest guest = guest_with(BEFORE_OVERFLOW(3), -period & MASK);
            struct hardware bare = { .value = guest.value, .reload = guest.hardware.reload };

            for (unsigned entry = 0; entry < 50; entry++) {
                run(&guest, entry % 2 * events, PEBS_EXIT_OTHER);
                for (unsigned i = 0; i < entry % 2 * events; i++)
                    count_event(&bare);
                EXPECT(guest.value == bare.value && guest.hardware.records == bare.records,
                       "period %llu, %u events, entry %u", period, events, entry);
            }
        }
}

TEST(an_owed_record_comes_once_after_the_host_has_used_the_counter)
{
    struct guest guest = guest_with(BEFORE_OVERFLOW(1), BEFORE_OVERFLOW(1000));

    run(&guest, 1, PEBS_EXIT_OTHER);
    for (unsigned entry = 0; entry < 3; entry++) {
        guest.hardware = (struct hardware){ .value = 12345, .reload = guest.hardware.reload };
        run(&guest, 0, PEBS_EXIT_INTERRUPT);
        CU_ASSERT(guest.count.owed && guest.value == 0);
    }
    run(&guest, 1, PEBS_EXIT_OTHER);
    CU_ASSERT(guest.value == 1 && guest.hardware.records == 0);
    run(&guest, 500, PEBS_EXIT_OTHER);
    CU_ASSERT(guest.hardware.records == 1 && guest.value == BEFORE_OVERFLOW(501));
    CU_ASSERT(!pebs_count_write(&guest.count));
}

TEST(a_write_loses_a_record_only_if_bare_metal_would_have_had_it)
{
    struct guest guest = guest_with(BEFORE_OVERFLOW(1), 0);

    run(&guest, 1, PEBS_EXIT_OTHER);
    CU_ASSERT(!pebs_count_write(&guest.count) && !guest.count.owed);

    guest = guest_with(BEFORE_OVERFLOW(1), 0);
    run(&guest, 1, PEBS_EXIT_EPT_VIOLATION);
    CU_ASSERT(pebs_count_write(&guest.count));
}

TEST(an_emulated_event_can_overflow_a_counter)
{
    struct guest guest = guest_with(BEFORE_OVERFLOW(2), BEFORE_OVERFLOW(1000));

    run(&guest, 1, PEBS_EXIT_OTHER);
    guest.value = pebs_count_emulate(&guest.count, guest.value, MASK);
    run(&guest, 2, PEBS_EXIT_OTHER);
    CU_ASSERT(guest.hardware.records == 1 && guest.value == BEFORE_OVERFLOW(1000));
}

TEST(an_event_takes_an_extra_register_only_where_its_core_has_one)
{
    const __u64 enabled = 0x430000;

    CU_ASSERT(extra_reg_of_event(EXTRA_SUNNY_COVE, 7, enabled | 0x01bb) == EXTRA_OFFCORE_1);
    CU_ASSERT(extra_reg_of_event(EXTRA_REDWOOD_COVE, 7, 0x04c2) == EXTRA_FRONTEND);
    CU_ASSERT(extra_reg_of_event(EXTRA_PANTHER_COVE, 31, 0x08d6) == EXTRA_OFFCORE_3);
    /* On Golden Cove this is the event for a busy AMX unit. */
    CU_ASSERT(extra_reg_of_event(EXTRA_CRESTMONT, 3, 0x02b7) == EXTRA_OFFCORE_1);
    CU_ASSERT(extra_reg_of_event(EXTRA_GOLDEN_COVE, 7, 0x02b7) == NR_EXTRA_REGS);
    CU_ASSERT(extra_reg_of_event(EXTRA_GOLDEN_COVE, 7, enabled) == NR_EXTRA_REGS);
    CU_ASSERT(extra_reg_of_event(EXTRA_GOLDEN_COVE, 4, 0x012a) == NR_EXTRA_REGS);
    CU_ASSERT(extra_reg_of_event(EXTRA_GOLDEN_COVE, 3, 0x01c6) == NR_EXTRA_REGS);
}

TEST(short_runs_move_the_metrics_of_a_long_one)
{
    struct topdown topdown = { .slots = 1000000 };

    topdown_write(&topdown, 0x00ff);
    for (int run = 0; run < 20000; run++)
        topdown_add(&topdown, 100, 0xff00);
    CU_ASSERT(topdown_read(&topdown) == 0xaa55);
}

TEST(the_metrics_read_back_as_written)
{
    for (__u64 slots = 1; slots <= MASK; slots = slots * 2 + 1) {
        struct topdown topdown = { .slots = slots };

        topdown_write(&topdown, 0xff807f0100fe55aa);
        EXPECT(topdown_read(&topdown) == 0xff807f0100fe55aa, "%llx slots", slots);
        CU_ASSERT(topdown_is_measuring(&topdown) == (slots <= MASK / 2));
    }
    CU_ASSERT(topdown_read(&(struct topdown){ 0 }) == 0);
}
