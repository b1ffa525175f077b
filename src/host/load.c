/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/load.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"
#include "host/capture.h"
#include "host/dump.h"
#include "host/kernel.h"

int facts_parse(const char *name, const struct buffer *input, const char *kernel,
                cpudata_parser *parse_cpudata, struct facts *facts, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    int r = kernel ? kernel_check_release(kernel, error) : 0;
    if (r == 0)
        r = encoding_normalize(name, input, &text, error);
    if (r < 0)
        return r;

    const char *start = buffer_text(&text);
    switch (start[strspn(start, TEXT_SPACE)]) {
    case '{':
        r = capture_parse(name, start, facts, error);
        break;
    case '<':
        r = parse_cpudata(name, input, facts, error);
        break;
    default:
        r = dump_parse_text(name, text.data, facts, error);
    }
    if (r < 0 || !kernel)
        return r;

    if (facts->source != SOURCE_DUMP)
        return error_set(error, -EINVAL,
                         "%s: a capture has its own kernel; only a CPUID dump takes one", name);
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
