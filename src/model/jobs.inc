/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * JOB(code, id, what people call it, what they type, the capability that it needs). An id is never
 * renamed or removed. The lab's scenario "parity" holds each row against real guests.
 */

JOB(STAT, "perf-stat", "perf stat", "perf stat -e cycles,instructions,branches", COUNTERS)
JOB(STAT_FULL, "perf-stat-full", "perf stat on every counter",
    "perf stat -e cycles,EIGHT_MORE_EVENTS", COUNTERS)
JOB(RECORD, "perf-record", "perf record", "perf record", COUNTERS)
JOB(PRECISE_LOADS, "precise-loads", "a precise load event",
    "perf record -e mem_inst_retired.all_loads:pp", PEBS)
JOB(INSTRUCTIONS_PP, "instructions-pp", "instructions:pp", "perf record -e instructions:pp", PEBS)
JOB(CYCLES_PP, "cycles-pp", "cycles:pp", "perf record -e cycles:pp", PEBS_ADAPTIVE)
JOB(INSTRUCTIONS_PPP, "instructions-ppp", "instructions:ppp", "perf record -e instructions:ppp",
    PEBS_ADAPTIVE)
JOB(MEM, "perf-mem", "perf mem", "perf mem record", PEBS_MEM)
JOB(C2C, "perf-c2c", "perf c2c", "perf c2c record", PEBS_MEM)
JOB(STAT_DETAILED, "perf-stat-d", "perf stat -d", "perf stat -d", OFFCORE)
JOB(TOPDOWN, "top-down", "top-down", "perf stat --topdown", TOPDOWN)
JOB(BRANCH_STACKS, "branch-stacks", "branch stacks", "perf record -b", LBR)
JOB(TRACING, "tracing", "tracing", "perf record -e intel_pt//", PT)
