/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Loops whose every instruction, address and register value is known. */

#include <stdint.h>

#include "trial/event.h"

#define WORKLOAD_INSTRUCTIONS 7 /* to an iteration, with one load and one branch */
#define WORKLOAD_BURST 50000    /* iterations */
#define WORKLOAD_BYTES 4096

/* Counts ITERATIONS down in rdi, and loads from rsi + rcx, where rcx is workload_offset(rdi). */
void workload_run(uint64_t iterations, const char *memory);

static inline uint64_t workload_offset(uint64_t remaining)
{
    return remaining % 64 * 64;
}

/* Each iteration misses every cache once for MEMORY, and once for its own code. */
void workload_miss(uint64_t iterations, const char *memory);

extern const char workload_load[], workload_branch[], workload_end[];

extern char workload_memory[WORKLOAD_BYTES];

/* Runs the loop while LEADER and its group are enabled. */
void workload_burst(const struct event *leader);
