/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/dump.h"

#include <strings.h>

#include "base/text.h"

#define BRAND_LEAF 0x80000002

struct dump dump_begin(struct facts *facts)
{
    facts_init(facts, SOURCE_DUMP, "not in the dump");
    return (struct dump){ .facts = facts };
}

/* The fact for a register that has not been seen yet, or FACT_COUNT. */
static enum fact_id wanted_fact(const struct dump *dump, enum fact_source source, uint32_t index)
{
    for (enum fact_id id = 0; id < FACT_COUNT; id++)
        if (fact_definitions[id].source == source && fact_definitions[id].index == index &&
            !dump->facts->item[id].read)
            return id;
    return FACT_COUNT;
}

void dump_add_leaf(struct dump *dump, uint32_t index, uint32_t subleaf, const uint32_t leaf[4])
{
    enum fact_id id = wanted_fact(dump, FROM_CPUID, index);
    size_t third = index - BRAND_LEAF;

    if (id != FACT_COUNT && subleaf == 0)
        facts_set_leaf(dump->facts, id, leaf);
    if (third < 3 && !(dump->brand_leaves & 1U << third)) {
        memcpy(dump->brand + 4 * third, leaf, 4 * sizeof(*leaf));
        dump->brand_leaves |= 1U << third;
    }
}

void dump_add_msr(struct dump *dump, uint32_t index, uint64_t value)
{
    enum fact_id id = wanted_fact(dump, FROM_MSR, index);

    if (id != FACT_COUNT)
        facts_set_number(dump->facts, id, value);
}

int dump_finish(struct dump *dump, const char *name, struct error *error)
{
    struct facts *facts = dump->facts;

    if (!facts->item[FACT_CPUID_0].read || !facts->item[FACT_CPUID_1].read)
        return error_set(error, -EINVAL,
                         "%s: CPUID leaves 0 and 1 not found; expected the output of 'pebsprobe "
                         "capture', 'cpuid -r' or AIDA64, or libvirt's <cpudata>",
                         name);

    for (enum fact_id id = FACT_CPUID_7; fact_definitions[id].source == FROM_CPUID; id++)
        if (fact_definitions[id].index > facts->item[FACT_CPUID_0].leaf[EAX])
            facts_set_leaf(facts, id, (uint32_t[4]){ 0 });
    if (dump->brand_leaves == 7)
        facts_set_brand(facts, dump->brand);
    return 0;
}

/*
 * Matches the start of LINE against PATTERN and returns the rest, or NULL. In the pattern a space
 * stands for any blanks, and "%N" for exactly N hexadecimal digits ("%0": up to eight).
 */
static const char *match(const char *line, const char *pattern, uint32_t *values)
{
    for (; *pattern; pattern++) {
        if (*pattern == ' ') {
            line += strspn(line, " \t");
        } else if (*pattern == '%') {
            int digits = *++pattern - '0';
            uint64_t value;
            const char *end = text_read_number(line, 16, &value);

            if (!end || (digits ? end - line != digits : end - line > 8))
                return NULL;
            *values++ = (uint32_t)value;
            line = end;
        } else if (strncasecmp(line++, pattern, 1) != 0) {
            return NULL;
        }
    }
    return line;
}

/* AIDA64 notes the sub-leaf as "[SL 01]". Older versions only list sub-leaves in order. */
static uint32_t aida_subleaf(const char *notes)
{
    uint32_t subleaf;

    for (; *notes && *notes != '\n'; notes++)
        if (match(notes, "[SL %0]", &subleaf))
            return subleaf;
    return 0;
}

/* Returns false for a line that starts like a register and then goes wrong. Prose is skipped. */
static bool parse_line(struct dump *dump, const char *line)
{
    uint32_t v[6];
    const char *notes;

    if (match(line, " 0x%8 0x%0: eax=0x%8 ebx=0x%8 ecx=0x%8 edx=0x%8", v))
        dump_add_leaf(dump, v[0], v[1], v + 2);
    else if ((notes = match(line, " CPUID %8 : %8-%8-%8-%8", v)) ||
             (notes = match(line, " CPUID %8 %8-%8-%8-%8", v)))
        dump_add_leaf(dump, v[0], aida_subleaf(notes), v + 1);
    else if (match(line, " MSR %8 : %4-%4-%4-%4", v) || match(line, " MSR %8 %4-%4-%4-%4", v))
        dump_add_msr(dump, v[0], (uint64_t)(v[1] << 16 | v[2]) << 32 | v[3] << 16 | v[4]);
    else
        return !match(line, " 0x%8 0x%0: eax=", v) && !match(line, " CPUID %8 : %0", v);
    return true;
}

int dump_parse_text(const char *name, const char *text, struct facts *facts, struct error *error)
{
    struct dump dump = dump_begin(facts);

    for (unsigned number = 1; *text; number++) {
        if (!parse_line(&dump, text))
            return error_set(error, -EINVAL, "%s:%u: this CPUID line is cut short or damaged", name,
                             number);
        text = strchrnul(text, '\n');
        text += *text == '\n';
    }
    return dump_finish(&dump, name, error);
}
