/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/dump.h"

#include "base/text.h"

#define BRAND_LEAF 0x80000002

struct dump dump_begin(struct facts *facts)
{
    facts_init(facts, SOURCE_DUMP, "not in the dump");
    return (struct dump){ .facts = facts };
}

/* The fact for a register that has not been seen yet, or FACT_COUNT. */
static enum fact_id wanted_fact(const struct dump *dump, enum fact_interface interface,
                                uint32_t index, uint32_t subleaf)
{
    for (enum fact_id id = 0; id < FACT_COUNT; id++)
        if (fact_definitions[id].interface == interface && fact_definitions[id].index == index &&
            fact_definitions[id].subleaf == subleaf && !dump->facts->item[id].read)
            return id;
    return FACT_COUNT;
}

void dump_add_leaf(struct dump *dump, uint32_t index, uint32_t subleaf, const uint32_t leaf[4])
{
    enum fact_id id = wanted_fact(dump, FROM_CPUID, index, subleaf);
    size_t third = index - BRAND_LEAF;

    if (id != FACT_COUNT)
        facts_set_leaf(dump->facts, id, leaf);
    if (third < 3 && !(dump->brand_leaves & 1U << third)) {
        memcpy(dump->brand + 4 * third, leaf, 4 * sizeof(*leaf));
        dump->brand_leaves |= 1U << third;
    }
}

void dump_add_msr(struct dump *dump, uint32_t index, uint64_t value)
{
    enum fact_id id = wanted_fact(dump, FROM_MSR, index, 0);

    if (id != FACT_COUNT)
        facts_set_number(dump->facts, id, value);
}

int dump_finish(struct dump *dump, const char *name, struct error *error)
{
    struct facts *facts = dump->facts;

    if (!facts->item[FACT_CPUID_0].read || !facts->item[FACT_CPUID_1].read)
        return error_set(error, -EINVAL,
                         "%s: CPUID leaves 0 and 1 not found; expected the output of 'pebsprobe "
                         "capture', 'cpuid -r', 'lscpu' or 'virsh capabilities', or /proc/cpuinfo",
                         name);

    for (enum fact_id id = FACT_CPUID_7; fact_definitions[id].interface == FROM_CPUID; id++)
        if (fact_definitions[id].index > facts->item[FACT_CPUID_0].leaf[EAX])
            facts_set_leaf(facts, id, (uint32_t[4]){ 0 });
    if (dump->brand_leaves == 7)
        facts_set_brand(facts, dump->brand);
    return 0;
}

/* lscpu wraps in the middle of a word, and a mail between two, so a line end can be either. */
static bool starts_with_word(const char *text, const char *word)
{
    while (*word && *text == *word) {
        text++;
        word++;
        text += *word && *text == '\n';
    }
    return !*word && (!*text || strchr(TEXT_SPACE, *text));
}

bool cpu_summary_has_flag(const struct cpu_summary *cpu, const char *name)
{
    for (const char *next = cpu->flags; *(next += strspn(next, TEXT_SPACE));
         next += strcspn(next, TEXT_SPACE))
        if (starts_with_word(next, name))
            return true;
    return false;
}

void dump_add_summary(struct dump *dump, const struct cpu_summary *cpu)
{
    static const struct {
        const char *name;
        enum cpuid_register where;
        uint32_t bit;
    } flags[] = {
        { "dts", EDX, CPUID_1_EDX_DS },        { "ds", EDX, CPUID_1_EDX_DS },
        { "dtes64", ECX, CPUID_1_ECX_DTES64 }, { "vmx", ECX, CPUID_1_ECX_VMX },
        { "pdcm", ECX, CPUID_1_ECX_PDCM },     { "hypervisor", ECX, CPUID_1_ECX_HYPERVISOR },
    };
    uint32_t family = cpu->family < 15 ? cpu->family : 15 | (cpu->family - 15) << 12;
    uint32_t vendor[3] = { 0 }, leaf[4] = { 0 };

    if (!cpu->vendor || !cpu->family || !cpu->flags)
        return;

    /* The highest leaf is not known, and the leaves above it would read as zeros. */
    memcpy(vendor, cpu->vendor, strnlen(cpu->vendor, sizeof(vendor)));
    dump_add_leaf(dump, 0, 0, (uint32_t[]){ UINT32_MAX, vendor[0], vendor[2], vendor[1] });

    leaf[EAX] =
        family << 8 | (cpu->model >> 4 & 15) << 16 | (cpu->model & 15) << 4 | (cpu->stepping & 15);
    FOR_EACH(flag, flags)
        leaf[flag->where] |= cpu_summary_has_flag(cpu, flag->name) ? flag->bit : 0;
    dump_add_leaf(dump, 1, 0, leaf);
}
