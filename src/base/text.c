/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t size = strlen(prefix);

    return strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

int text_lookup(const char *const *names, size_t count, const char *text)
{
    for (size_t i = 0; text && i < count; i++)
        if (text_equal(names[i], text))
            return (int)i;
    return -1;
}

unsigned text_line_number(const char *text, const char *place)
{
    unsigned line = 1;

    for (; text < place && *text; text++)
        line += *text == '\n';
    return line;
}

static size_t decode(const char *text, uint32_t *ret)
{
    static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    const unsigned char *bytes = (const unsigned char *)text;

    *ret = bytes[0];
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;

    size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }

    /* XML and D-Bus both reject surrogates and noncharacters. */
    bool allowed = code >= smallest[size] && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800 &&
                   (code & 0xfffe) != 0xfffe && (code < 0xfdd0 || code > 0xfdef);
    *ret = code;
    return allowed ? size : 0;
}

size_t text_character_size(const char *text)
{
    return decode(text, &(uint32_t){ 0 });
}

bool text_is_utf8(const char *text)
{
    for (size_t size; (size = text_character_size(text)) > 0;)
        text += size;
    return *text == '\0';
}

static unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    if ((c | 0x20) >= 'a' && (c | 0x20) <= 'f')
        return (unsigned)((c | 0x20) - 'a' + 10);
    return UINT8_MAX;
}

const char *text_read_number(const char *text, unsigned base, uint64_t *ret)
{
    const char *end = text;
    uint64_t number = 0;

    for (; digit_value(*end) < base; end++)
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit_value(*end), &number))
            return NULL;
    if (end == text)
        return NULL;
    *ret = number;
    return end;
}

uint32_t text_control_character(const char *text)
{
    uint32_t code;
    size_t size = decode(text, &code);

    /* The last two ranges end a line or change its direction. */
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0) ||
                   (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return size && control ? code : 0;
}

char *text_copy(char *out, size_t size, const char *text)
{
    size_t used = 0;

    while (*text) {
        if (*text >= ' ' && *text <= '~' && used + 1 < size) {
            out[used++] = *text++;
            continue;
        }

        size_t length = text_control_character(text) ? 0 : text_character_size(text);

        if (used + (length ? length : 4) >= size)
            break;
        if (!length)
            used += (size_t)snprintf(out + used, 5, "\\x%02x", (unsigned char)*text++);
        while (length-- > 0)
            out[used++] = *text++;
    }
    out[used] = '\0';
    return out;
}

char *text_vformat(char *out, size_t size, const char *format, va_list arguments)
{
    char raw[2048];

    vsnprintf(raw, sizeof(raw), format, arguments);
    return text_copy(out, size, raw);
}

char *text_format(char *out, size_t size, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_vformat(out, size, format, arguments);
    va_end(arguments);
    return out;
}

char *text_format_size(char out[static 32], uint64_t bytes)
{
    if (bytes < 1024 * MIB)
        return text_format(out, 32, "%" PRIu64 " MiB", (uint64_t)((bytes + MIB - 1) / MIB));
    return text_format(out, 32, "%.1f GiB", (double)bytes / (1024.0 * MIB));
}
