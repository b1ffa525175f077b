/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/load.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"
#include "host/capture.h"
#include "host/dump.h"
#include "host/kernel.h"

/*
 * The reader of dumps would find the CPUID leaves in these too, and pass over the rest, such as the
 * KVM settings that make a host unsafe. So they are known by a mark, wherever it stands.
 */
#define CAPTURE_MARK "cpuid.0x"
static const char *const xml_marks[] = { "<cpuid ", "<capabilities>" };

static char *find_opening_line(char *text)
{
    for (; *text; text = strchrnul(text, '\n')) {
        text += strspn(text, TEXT_SPACE);
        if (*text == '{')
            break;
    }
    return text;
}

/* Leaves out what a login, a prompt or Ansible has put around it, unless that has facts too. */
static int parse_capture(const char *name, char *text, struct facts *facts, struct error *error)
{
    const char *opening = find_opening_line(text), *mark = strstr(text, CAPTURE_MARK);

    if (mark && mark < opening)
        return error_set(error, -EINVAL,
                         "%s:%u: this line is from a capture, but no line before it begins the "
                         "JSON with '{'; save the output of 'pebsprobe capture' as it is",
                         name, text_line_number(text, mark));

    /* The line ends stay, for the numbers in messages. */
    for (char *next = text; next < opening; next++)
        *next = *next == '\n' ? '\n' : ' ';

    char *closing = strrchr(text, '}');
    if (closing && !strpbrk(closing, "{\""))
        closing[1] = '\0';
    return capture_parse(name, text, facts, error);
}

static int parse_dump(const char *name, char *text, struct facts *facts, struct error *error)
{
    FOR_EACH(mark, xml_marks) {
        const char *found = strstr(text, *mark);

        if (found)
            return error_set(error, -EINVAL,
                             "%s:%u: this line is from libvirt's XML, but the file does not begin "
                             "with '<'; remove what stands in front",
                             name, text_line_number(text, found));
    }

    /* Text that is copied from a web page has no-break spaces. */
    for (char *space = text; (space = strstr(space, "\xc2\xa0"));)
        memset(space, ' ', 2);
    return dump_parse_text(name, text, facts, error);
}

int facts_parse(const char *name, const struct buffer *input, const char *kernel,
                cpudata_parser *parse_cpudata, struct facts *facts, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    int r = kernel ? kernel_check_release(kernel, error) : 0;
    if (r >= 0)
        r = encoding_normalize(name, input, &text, error);
    if (r < 0)
        return r;

    const char first = text.data[strspn(text.data, TEXT_SPACE)];
    if (first == '{' || strstr(text.data, CAPTURE_MARK))
        r = parse_capture(name, text.data, facts, error);
    else if (first == '<')
        r = parse_cpudata(name, input, facts, error);
    else
        r = parse_dump(name, text.data, facts, error);
    if (r < 0 || !kernel)
        return r;

    if (facts->source != SOURCE_DUMP)
        return error_set(
            error, -EINVAL,
            "%s: this JSON is a capture, which has its own kernel; only a CPUID dump takes one",
            name);
    facts_set_text(facts, FACT_KERNEL_RELEASE, kernel);
    return 0;
}

int facts_load(const char *path, const char *kernel, cpudata_parser *parse_cpudata,
               struct facts *facts, struct error *error)
{
    AUTO_BUFFER input = { 0 };

    int r = file_read(path, &input, error);
    if (r < 0)
        return r;
    return facts_parse(file_display_name(path), &input, kernel, parse_cpudata, facts, error);
}
