/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <ctype.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/text.h"
#include "host/dump.h"

#define QUOTATION "> \t" /* as in a mail */
#define FLAG_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_ \t"
#define INTEL "GenuineIntel"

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

/* The hexadecimal words of LINE, up to any notes. Returns 0 unless the last four are registers. */
static size_t read_numbers(const char *line, uint32_t numbers[static 6])
{
    size_t count = 0, registers = 0;

    while (*line && !strchr("\n|[", *line)) {
        const char *word = line, *digits = strncasecmp(word, "0x", 2) == 0 ? word + 2 : word;
        uint64_t value;

        while (isalnum((unsigned char)*line))
            line++;
        if (line == word) {
            line++;
        } else if (line - digits <= 8 && text_read_number(digits, 16, &value) == line) {
            if (count == 6)
                return 0;
            numbers[count++] = (uint32_t)value;
            registers = line - digits == 8 ? registers + 1 : 0;
        }
    }
    return registers >= 4 ? count : 0;
}

/* libcpuid counts its leaves in decimal, as in basic_cpuid[10]= and ext_cpuid[7]=. */
static bool read_libcpuid(struct dump *dump, const char *line)
{
    const char *basic = text_after(line, "basic_cpuid["),
               *extended = text_after(line, "ext_cpuid[");
    uint32_t registers[6];
    uint64_t index;

    line = basic || extended ? text_read_number(basic ? basic : extended, 10, &index) : NULL;
    if (!line || index > UINT16_MAX || read_numbers(line, registers) != 4)
        return false;
    dump_add_leaf(dump, (uint32_t)index | (extended ? 0x80000000 : 0), 0, registers);
    return true;
}

/* Returns false for a line that starts like a register and then goes wrong. Prose is skipped. */
static bool parse_line(struct dump *dump, const char *line)
{
    uint32_t v[6];
    size_t count = read_numbers(line, v);

    if (count >= 5)
        dump_add_leaf(dump, v[0], count == 6 ? v[1] : aida_subleaf(line), v + count - 4);
    else if (match(line, " MSR %8 : %4-%4-%4-%4", v) || match(line, " MSR %8 %4-%4-%4-%4", v))
        dump_add_msr(dump, v[0], (uint64_t)(v[1] << 16 | v[2]) << 32 | v[3] << 16 | v[4]);
    else if (!read_libcpuid(dump, line))
        return !match(line, " 0x%8 0x%0: eax=", v) && !match(line, " CPUID %8 : %0", v);
    return true;
}

enum summary_key {
    KEY_VENDOR,
    KEY_FAMILY,
    KEY_MODEL,
    KEY_STEPPING,
    KEY_FLAGS,
    KEY_COUNT
};

/* The keys are those of /proc/cpuinfo, which lscpu writes with other capitals. */
static void find_summary_value(const char *values[static KEY_COUNT], const char *line)
{
    static const struct {
        const char *pattern;
        enum summary_key key;
    } keys[] = {
        { "vendor_id : ", KEY_VENDOR },  { "vendor id : ", KEY_VENDOR },
        { "cpu family : ", KEY_FAMILY }, { "model : ", KEY_MODEL },
        { "stepping : ", KEY_STEPPING }, { "flags : ", KEY_FLAGS },
    };

    if (values[KEY_FLAGS]) /* they come last, so this is another CPU */
        return;
    FOR_EACH(each, keys)
        values[each->key] = match(line, each->pattern, NULL) ?: values[each->key];
}

/* The lines after the first belong to the list while they have nothing but flags. */
static void gather_flags(const char *line, struct buffer *flags)
{
    size_t size = strcspn(line, "\n");

    do {
        buffer_append(flags, line, size);
        buffer_puts(flags, "\n");
        line += size + (line[size] == '\n');
        line += strspn(line, QUOTATION);
        size = strspn(line, FLAG_CHARACTERS);
    } while (size && (line[size] == '\n' || !line[size]));
}

/*
 * A flag that is not there counts as a clear bit, so the list must reach past all those whose lack
 * gives a "no". Linux prints them in the order of cpufeatures.h, where pdcm is the last of them.
 */
static bool has_enough_flags(const struct cpu_summary *cpu)
{
    static const char *const later[] = { "pdcm",       "hypervisor", "lahf_lm",
                                         "tpr_shadow", "ept",        "dtherm" };

    FOR_EACH(flag, later)
        if (cpu_summary_has_flag(cpu, *flag))
            return true;
    return false;
}

static uint32_t read_decimal(const char *value)
{
    return value ? (uint8_t)strtoul(value, NULL, 10) : 0;
}

static int add_summary(struct dump *dump, const char *name, const char *text,
                       const char *const values[static KEY_COUNT], struct error *error)
{
    static const char *const needed[KEY_COUNT] = {
        [KEY_FAMILY] = "CPU family", [KEY_MODEL] = "Model", [KEY_FLAGS] = "Flags"
    };
    AUTO_BUFFER flags = { 0 };

    for (enum summary_key key = 0; key < KEY_COUNT; key++)
        if (needed[key] && !values[key])
            return error_set(error, -EINVAL,
                             "%s: the line '%s' is missing; save the whole of lscpu's output, or "
                             "of /proc/cpuinfo",
                             name, needed[key]);

    gather_flags(values[KEY_FLAGS], &flags);
    if (flags.failed)
        return error_no_memory(error);

    const struct cpu_summary cpu = { .vendor = values[KEY_VENDOR],
                                     .flags = flags.data,
                                     .family = read_decimal(values[KEY_FAMILY]),
                                     .model = read_decimal(values[KEY_MODEL]),
                                     .stepping = read_decimal(values[KEY_STEPPING]) };
    size_t vendor_size = strcspn(cpu.vendor, TEXT_SPACE);

    if (vendor_size < strlen(INTEL) && strncmp(cpu.vendor, INTEL, vendor_size) == 0)
        return error_set(error, -EINVAL, "%s:%u: the vendor is cut short", name,
                         text_line_number(text, cpu.vendor));
    if (strspn(cpu.flags, FLAG_CHARACTERS "\n") != flags.size)
        return error_set(error, -EINVAL,
                         "%s:%u: the list of flags has other text in it, such as dots or colours",
                         name, text_line_number(text, values[KEY_FLAGS]));
    if (!has_enough_flags(&cpu))
        return error_set(error, -EINVAL, "%s:%u: the list of flags is cut short", name,
                         text_line_number(text, values[KEY_FLAGS]));
    dump_add_summary(dump, &cpu);
    return 0;
}

int dump_parse_text(const char *name, const char *text, struct facts *facts, struct error *error)
{
    struct dump dump = dump_begin(facts);
    const char *summary[KEY_COUNT] = { 0 };

    for (const char *line = text; *line; line += *line == '\n') {
        line += strspn(line, QUOTATION);
        find_summary_value(summary, line);
        if (!parse_line(&dump, line))
            return error_set(error, -EINVAL, "%s:%u: this CPUID line is cut short or damaged", name,
                             text_line_number(text, line));
        line = strchrnul(line, '\n');
    }

    bool has_registers = facts->item[FACT_CPUID_0].read && facts->item[FACT_CPUID_1].read;
    int r =
        summary[KEY_VENDOR] && !has_registers ? add_summary(&dump, name, text, summary, error) : 0;
    return r < 0 ? r : dump_finish(&dump, name, error);
}
