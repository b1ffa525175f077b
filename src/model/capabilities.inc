/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * CAPABILITY(code, name, bus property, what it needs, its rule in the verdict, the trials of
 * selftest that prove it). A row comes after those that it needs, and keeps its place for good,
 * since the library numbers them.
 */

CAPABILITY(COUNTERS, "counters", "Counters", NEEDS_NOTHING, examine_counters,
           TRIAL(COUNTING), TRIAL(SAMPLING))
CAPABILITY(PEBS, "pebs", "Pebs", NEEDS(COUNTERS), examine_pebs,
           TRIAL(LOADS))
CAPABILITY(PEBS_ADAPTIVE, "pebs-adaptive", "PebsAdaptive", NEEDS(PEBS), examine_adaptive,
           TRIAL(DATA_ADDRESS), TRIAL(REGISTERS), TRIAL(CYCLES_PP), TRIAL(INSTRUCTIONS_PPP))
CAPABILITY(PEBS_MEM, "pebs-mem", "PebsMem", NEEDS(PEBS_ADAPTIVE), examine_mem,
           TRIAL(LOAD_LATENCY))
CAPABILITY(LBR, "lbr", "Lbr", NEEDS(COUNTERS), examine_lbr,
           TRIAL(LBR))
CAPABILITY(PT, "pt", "Pt", NEEDS(COUNTERS), examine_pt,
           TRIAL(PT))
CAPABILITY(PEBS_VIA_PT, "pebs-via-pt", "PebsViaPt", NEEDS(PEBS) | NEEDS(PT), examine_via_pt,
           TRIAL(PEBS_VIA_PT))
CAPABILITY(PEBS_MIGRATABLE, "pebs-migratable", "PebsMigratable", NEEDS(PEBS), examine_migratable,
           NO_TRIAL)
CAPABILITY(OFFCORE, "offcore", "Offcore", NEEDS(PEBS_ADAPTIVE), examine_offcore,
           TRIAL(OFFCORE))
CAPABILITY(FRONTEND, "frontend", "Frontend", NEEDS(PEBS_ADAPTIVE), examine_frontend,
           TRIAL(FRONTEND))
CAPABILITY(TOPDOWN, "topdown", "Topdown", NEEDS(PEBS_ADAPTIVE), examine_topdown,
           TRIAL(TOPDOWN))
