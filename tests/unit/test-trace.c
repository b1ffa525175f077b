/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Constructed from the manual, with the packets of real CPUs that the lab's model never writes. */
#include "test.h"
#include "trial/trace.h"

#define PSB "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
#define SUMMARY(bytes) trace_summarize(bytes, sizeof(bytes) - 1, 0x1030)

TEST(taken_branches_are_counted_among_the_other_packets)
{
    struct trace_summary summary =
        SUMMARY(PSB "\x19\xfe\xfe\xfe\xfe\xfe\xfe\xfe" /* TSC */
                    "\x02\x73\xfe\xfe\x00\xfe\x00"     /* TMA */
                    "\x02\x03\xfe\x00\x02\x23\x00\x00" /* CBR, PSBEND, PAD */
                    "\x99\x00\x31\x30\x10"             /* MODE, TIP.PGE of two bytes */
                    "\xfe\x0c\x59\xfe"                 /* six taken; one of two; MTC */
                    "\x02\xa3\xff\xff\x01\x00\x00\x00" /* sixteen taken */
                    "\x01");

    CU_ASSERT(summary.taken == 23 && summary.highest_address == 0x1030 && !summary.malformed);
}

TEST(a_byte_is_an_item_only_inside_a_block)
{
    struct trace_summary summary = SUMMARY("\x02\x63\x04\x04\x30\x10\0\0\0\0\0\0"
                                           "\x0c\xfe\xfe\xfe\xfe\xfe\xfe\xfe\xfe"
                                           "\x02\x63\x85\x04\x30\x10\0\0\x02\x33"
                                           "\x0c"
                                           "\x02\x63\x04\x04\x31\x10\0\0\0\0\0\0\x02\xb3");

    CU_ASSERT(summary.records == 2 && summary.right_records == 1);
    CU_ASSERT(summary.taken == 1 && !summary.malformed);
}

TEST(the_addresses_of_a_hypervisor_are_seen)
{
    CU_ASSERT(SUMMARY("\x02\xc8\x45\x23\x01\0\0").highest_address == 0x12345000);
    CU_ASSERT(SUMMARY("\x02\x43\x01\x01\0\0\0\0").highest_address == 0x1000);
    CU_ASSERT(SUMMARY("\xdd\0\0\0\x81\xff\xff\xff\xff").highest_address == 0xffffffff81000000);
}

TEST(a_trace_may_be_cut_off_but_not_garbled)
{
    CU_ASSERT(SUMMARY("\xfe\x02").taken == 6 && !SUMMARY("\xfe\x02").malformed);
    CU_ASSERT(!SUMMARY("\xdd\xff\xff").malformed && !SUMMARY("\xdd\xff\xff").highest_address);
    CU_ASSERT(SUMMARY("\x02\xff\xfe").malformed && SUMMARY("\x02\xff\xfe").taken == 0);
    CU_ASSERT(SUMMARY("\xad").malformed);
}
