/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Constructed evidence, for what the lab cannot show. */
#include <errno.h>

#include "hosts.h"
#include "test.h"
#include "verify/findings.h"

static struct evidence all_working(void)
{
    const struct measurement good = { .ran = true, .wanted = 99, .seen = 99, .right = 99 };
    struct evidence evidence = { .facts = ICE_LAKE,
                                 .verdict = verdict_of(ICE_LAKE),
                                 .guest.ran = true };

    evidence.capability[CAPABILITY_COUNTERS] = evidence.capability[CAPABILITY_PEBS] = good;
    evidence.isolation[ISOLATION_BRANCHES] = good;
    return evidence;
}

static const struct verify_findings *judge(const struct evidence *evidence)
{
    static struct verify_findings findings;

    verify_judge(evidence, &findings);
    return &findings;
}

TEST(what_was_not_promised_does_not_fail_verify)
{
    struct evidence evidence = all_working();

    CU_ASSERT(judge(&evidence)->overall == STATE_YES);
    CU_ASSERT(judge(&evidence)->capability[CAPABILITY_PEBS_MEM].state == STATE_NO);
}

TEST(samples_that_are_wrong_or_too_many_or_too_few_fail_verify)
{
    static const uint64_t cases[][2] = { { 99, 50 }, { 300, 99 }, { 60, 60 } };

    FOR_EACH(counts, cases) {
        struct evidence evidence = all_working();

        evidence.capability[CAPABILITY_PEBS].seen = (*counts)[0];
        evidence.capability[CAPABILITY_PEBS].right = (*counts)[1];
        CU_ASSERT(judge(&evidence)->overall == STATE_NO);
        EXPECT_TEXT(reason_ids(&judge(&evidence)->capability[CAPABILITY_PEBS].reasons),
                    "wrong-samples");
    }
}

TEST(a_check_that_examined_nothing_proves_nothing)
{
    struct evidence evidence = all_working();

    evidence.isolation[ISOLATION_BRANCHES].seen = 0;
    CU_ASSERT(judge(&evidence)->overall == STATE_UNKNOWN);
}

TEST(a_guest_that_does_not_run_fails_verify)
{
    struct evidence evidence = { .facts = ICE_LAKE,
                                 .verdict = verdict_of(ICE_LAKE),
                                 .guest = {
                                     .ran = true, .error = ETIMEDOUT, .failed = "KVM_RUN" } };

    CU_ASSERT(judge(&evidence)->overall == STATE_NO);
    EXPECT_TEXT(reason_ids(&judge(&evidence)->guest.reasons), "kvm-cannot-run-guest");
    CU_ASSERT(judge(&evidence)->capability[CAPABILITY_PEBS].state == STATE_UNKNOWN);
}

TEST(a_record_is_read_only_within_its_buffer_and_its_own_size)
{
    /* The basic group, the memory group, and one LBR entry. */
    uint64_t buffer[] = { 88ULL << 48 | GROUP_MEMORY | GROUP_LBR,
                          ROUTINE_LOADS,
                          1,
                          0,
                          VM_DATA,
                          1,
                          5,
                          0,
                          0xffffffff81000000,
                          0,
                          0 };
    struct pebs_record record;

    for (size_t size = 0; size <= ARRAY_SIZE(buffer); size++) {
        struct pebs_buffer part = { .words = buffer, .count = size };

        CU_ASSERT(pebs_record_next(&part, &record) == (size == ARRAY_SIZE(buffer)));
    }
    CU_ASSERT(record.address == VM_DATA && record.latency == 5 && record.foreign == 1);

    buffer[0] |= GROUP_GPRS;
    CU_ASSERT(!pebs_record_next(
        &(struct pebs_buffer){ .words = buffer, .count = ARRAY_SIZE(buffer) }, &record));
}

TEST(an_architectural_record_is_read_across_its_fragments)
{
    enum {
        PADDING = 16,
        LAST = PADDING + 2,
        END = LAST + 2 + 6 + 3
    };
    uint64_t buffer[END] = {
        [0] = 1ULL << 63 | 1ULL << 62 | 1ULL << 31 | PADDING * 8ULL,
        [2] = ROUTINE_LOADS,
        [8] = VM_DATA,
        [14] = 5,
        [PADDING] = 16,
        [LAST] = 1ULL << 40 | (END - LAST) * 8ULL,
        [LAST + 8] = 0xffffffff81000000,
    };
    struct pebs_record record;

    for (size_t size = 0; size <= END; size++)
        CU_ASSERT(pebs_record_next(&(struct pebs_buffer){ buffer, size, true }, &record) ==
                  (size == END));
    CU_ASSERT(record.ip == ROUTINE_LOADS && record.address == VM_DATA && record.latency == 5);
    CU_ASSERT(record.groups == (GROUP_MEMORY | GROUP_LBR) && record.foreign == 1);

    buffer[PADDING] = 0;
    CU_ASSERT(!pebs_record_next(&(struct pebs_buffer){ buffer, END, true }, &record));
}
