/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* PEBS records of format 4 and later, and architectural ones, as the guest of vm.h leaves them. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    GROUP_MEMORY = 1,
    GROUP_GPRS = 2,
    GROUP_XMM = 4,
    GROUP_LBR = 8,
    GROUP_32_LBRS = GROUP_LBR | 31 << 24,
};

struct pebs_record {
    uint64_t size, groups, ip, counters;
    uint64_t address, source, latency; /* with the memory group */
    uint64_t si;                       /* with the registers */
    uint64_t loop_branches;            /* LBR entries that end at ROUTINE_LOADS */
    uint64_t foreign;                  /* words that cannot be the guest's */
};

struct pebs_buffer {
    const uint64_t *words;
    size_t count;
    bool architectural;
};

/* The bits that ask for these groups in CFG_C. */
uint64_t groups_for_arch_pebs(uint64_t groups);

/* Reads one and moves past it. Returns false at the end, and at a record that does not fit. */
bool pebs_record_next(struct pebs_buffer *buffer, struct pebs_record *record);

/* Whether the value of an LBR's FROM or TO register is an address outside the guest's code. */
bool branch_is_foreign(uint64_t value);
