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
int dump_finish(struct dump *dump, const char *name, struct error *error);

/* Reads the text of `cpuid -r` or of AIDA64. */
int dump_parse_text(const char *name, const char *text, struct facts *facts, struct error *error);
