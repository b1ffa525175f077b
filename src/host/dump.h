/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* CPUID dumps that other tools wrote. Only the first CPU in a dump counts. */

#include "base/error.h"
#include "host/facts.h"

/* Gathers registers from any format. */
struct dump {
    struct facts *facts;
    uint32_t brand[12];
    unsigned brand_leaves; /* a bit for each third of the brand */
};

struct dump dump_begin(struct facts *facts);
void dump_add_leaf(struct dump *dump, uint32_t index, uint32_t subleaf, const uint32_t leaf[4]);
void dump_add_msr(struct dump *dump, uint32_t index, uint64_t value);

/* What /proc/cpuinfo and the like tell, in place of registers. */
struct cpu_summary {
    const char *vendor; /* it may run on past its line */
    const char *flags;  /* they may be wrapped */
    uint32_t family, model, stepping;
};

bool cpu_summary_has_flag(const struct cpu_summary *cpu, const char *name);

/* Adds leaves 0 and 1 if it is complete, and they have not been seen. */
void dump_add_summary(struct dump *dump, const struct cpu_summary *cpu);

int dump_finish(struct dump *dump, const char *name, struct error *error);

/* Reads lines of registers in any punctuation, /proc/cpuinfo, or the output of lscpu. */
int dump_parse_text(const char *name, const char *text, struct facts *facts, struct error *error);
