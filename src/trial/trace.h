/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What an Intel PT trace holds. It must have no CYC packets. SDM volume 3, "Trace Packets". */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct trace_summary {
    uint64_t taken;                  /* conditional branches */
    uint64_t records, right_records; /* of PEBS; those whose IP is the expected one */
    uint64_t highest_address;        /* of code, a page table or a VMCS, as far as it is given */
    bool malformed;                  /* the rest was not read */
};

/* A packet that the end cuts off is left out. */
struct trace_summary trace_summarize(const void *trace, size_t size, uint64_t expected_ip);
