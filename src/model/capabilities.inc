/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The names that the capabilities bring, none of which is ever changed or removed. What each
 * capability does is in its file in src/capability. Define the macro of the rows that you want.
 */
#ifndef CAPABILITY
#define CAPABILITY(...)
#endif
#ifndef JOB
#define JOB(...)
#endif
#ifndef TRIAL
#define TRIAL(...)
#endif

/*
 * CAPABILITY(code, name, bus property, what it needs). A row comes after those that it needs, and
 * keeps its place for good, since the library numbers them.
 */
CAPABILITY(COUNTERS, "counters", "Counters", NEEDS_NOTHING)
CAPABILITY(PEBS, "pebs", "Pebs", NEEDS(COUNTERS))
CAPABILITY(PEBS_ADAPTIVE, "pebs-adaptive", "PebsAdaptive", NEEDS(PEBS))
CAPABILITY(PEBS_MEM, "pebs-mem", "PebsMem", NEEDS(PEBS_ADAPTIVE))
CAPABILITY(LBR, "lbr", "Lbr", NEEDS(COUNTERS))
CAPABILITY(PT, "pt", "Pt", NEEDS(COUNTERS))
CAPABILITY(PEBS_VIA_PT, "pebs-via-pt", "PebsViaPt", NEEDS(PEBS) | NEEDS(PT))
CAPABILITY(PEBS_MIGRATABLE, "pebs-migratable", "PebsMigratable", NEEDS(PEBS))
CAPABILITY(OFFCORE, "offcore", "Offcore", NEEDS(PEBS_ADAPTIVE))
CAPABILITY(FRONTEND, "frontend", "Frontend", NEEDS(PEBS_ADAPTIVE))
CAPABILITY(TOPDOWN, "topdown", "Topdown", NEEDS(PEBS_ADAPTIVE))

/*
 * JOB(code, id, what people call it, what they type, the capabilities that it needs). The lab's
 * scenarios "parity" and "tools" hold each row against real guests.
 */
JOB(STAT, "perf-stat", "perf stat", "perf stat -e cycles,instructions,branches", NEEDS(COUNTERS))
JOB(STAT_FULL, "perf-stat-full", "perf stat on every counter",
    "perf stat -e cycles,EIGHT_MORE_EVENTS", NEEDS(COUNTERS))
JOB(RECORD, "perf-record", "perf record", "perf record", NEEDS(COUNTERS))
JOB(PRECISE_LOADS, "precise-loads", "a precise load event",
    "perf record -e mem_inst_retired.all_loads:pp", NEEDS(PEBS))
JOB(INSTRUCTIONS_PP, "instructions-pp", "instructions:pp", "perf record -e instructions:pp", NEEDS(PEBS))
JOB(CYCLES_PP, "cycles-pp", "cycles:pp", "perf record -e cycles:pp", NEEDS(PEBS_ADAPTIVE))
JOB(INSTRUCTIONS_PPP, "instructions-ppp", "instructions:ppp", "perf record -e instructions:ppp",
    NEEDS(PEBS_ADAPTIVE))
JOB(MEM, "perf-mem", "perf mem", "perf mem record", NEEDS(PEBS_MEM))
JOB(C2C, "perf-c2c", "perf c2c", "perf c2c record", NEEDS(PEBS_MEM))
JOB(STAT_DETAILED, "perf-stat-d", "perf stat -d", "perf stat -d", NEEDS(OFFCORE))
JOB(TOPDOWN, "top-down", "top-down", "perf stat --topdown", NEEDS(TOPDOWN))
JOB(BRANCH_STACKS, "branch-stacks", "branch stacks", "perf record -b", NEEDS(LBR))
JOB(TRACING, "tracing", "tracing", "perf record -e intel_pt//", NEEDS(PT))
JOB(PERF_TEST, "perf-test", "perf test", "perf test",
    NEEDS(PEBS_MEM) | NEEDS(LBR) | NEEDS(PT) | NEEDS(OFFCORE) | NEEDS(FRONTEND) | NEEDS(TOPDOWN))
JOB(RR, "rr", "rr", "rr record", NEEDS(COUNTERS))
JOB(BOLT, "bolt", "BOLT", "perf record -e cycles:u -j any,u", NEEDS(LBR))
JOB(AUTOFDO, "autofdo", "AutoFDO", "perf record -b -e br_inst_retired.near_taken:uppp",
    NEEDS(PEBS_ADAPTIVE) | NEEDS(LBR))
JOB(TOPLEV, "toplev", "toplev", "toplev -l2", NEEDS(TOPDOWN))
JOB(PAPI, "papi", "PAPI", "papi_command_line PAPI_TOT_INS", NEEDS(COUNTERS))
JOB(LIKWID, "likwid", "LIKWID", "likwid-perfctr -g BRANCH", NEEDS(TOPDOWN))
JOB(BPFTRACE, "bpftrace", "bpftrace", "bpftrace -e 'hardware:instructions { ... }'",
    NEEDS(COUNTERS))

/*
 * TRIAL(code, name), in the order in which selftest runs them. On a stock KVM instructions:ppp
 * faults, so it comes after the rest of PEBS.
 */
TRIAL(COUNTING, "counting")
TRIAL(SAMPLING, "sampling")
TRIAL(LOADS, "loads:pp")
TRIAL(INSTRUCTIONS_PP, "instructions:pp")
TRIAL(CYCLES_PP, "cycles:pp")
TRIAL(BRANCHES_PP, "branches:pp")
TRIAL(DATA_ADDRESS, "data-address")
TRIAL(REGISTERS, "registers")
TRIAL(LOAD_LATENCY, "load-latency")
TRIAL(INSTRUCTIONS_PPP, "instructions:ppp")
TRIAL(LBR, "lbr")
TRIAL(OFFCORE, "offcore")
TRIAL(FRONTEND, "frontend")
TRIAL(TOPDOWN, "topdown")
TRIAL(PT, "pt")
TRIAL(PEBS_VIA_PT, "pebs-via-pt")

#undef CAPABILITY
#undef JOB
#undef TRIAL
