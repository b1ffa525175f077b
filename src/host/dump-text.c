/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "host/dump.h"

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

/* The keys are those of /proc/cpuinfo, which lscpu writes with other capitals. */
static void read_summary(struct cpu_summary *cpu, const char *line)
{
    const char *value;

    if (cpu->flags) /* they come last, so this is another CPU */
        return;
    if ((value = match(line, "vendor_id : ", NULL)) || (value = match(line, "vendor id : ", NULL)))
        cpu->vendor = value;
    else if ((value = match(line, "cpu family : ", NULL)))
        cpu->family = (uint8_t)strtoul(value, NULL, 10);
    else if ((value = match(line, "model : ", NULL)))
        cpu->model = (uint8_t)strtoul(value, NULL, 10);
    else if ((value = match(line, "stepping : ", NULL)))
        cpu->stepping = (uint8_t)strtoul(value, NULL, 10);
    else
        cpu->flags = match(line, "flags : ", NULL);
}

int dump_parse_text(const char *name, const char *text, struct facts *facts, struct error *error)
{
    struct dump dump = dump_begin(facts);
    struct cpu_summary summary = { 0 };

    for (unsigned number = 1; *text; number++) {
        text += strspn(text, "> \t"); /* as quoted in a mail */
        read_summary(&summary, text);
        if (!parse_line(&dump, text))
            return error_set(error, -EINVAL, "%s:%u: this CPUID line is cut short or damaged", name,
                             number);
        text = strchrnul(text, '\n');
        text += *text == '\n';
    }
    dump_add_summary(&dump, &summary);
    return dump_finish(&dump, name, error);
}
