/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/encoding.h"

#include <iconv.h>

#include "base/text.h"

#define BOM "\xef\xbb\xbf"

int encoding_convert(const char *encoding, const char *data, size_t size, struct buffer *out)
{
    size_t room = size * 4;
    char *end = buffer_reserve(out, room);
    if (!end)
        return -ENOMEM;

    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? -ENOMEM : -EINVAL;

    char *next = (char *)data;
    size_t result = iconv(converter, &next, &size, &end, &room);
    iconv_close(converter);
    *end = '\0';
    out->size = (size_t)(end - out->data);
    return result == (size_t)-1 ? -EILSEQ : 0;
}

/* Every format that we read starts with ASCII, so a zero byte gives UTF-16 away without a BOM. */
static const char *utf16_variant(const struct buffer *input)
{
    const char *data = input->data;

    if (input->size < 2)
        return NULL;
    if (memcmp(data, "\xff\xfe", 2) == 0 || (data[0] && !data[1]))
        return "UTF-16LE";
    if (memcmp(data, "\xfe\xff", 2) == 0 || (!data[0] && data[1]))
        return "UTF-16BE";
    return NULL;
}

static void strip_bom_and_cr(struct buffer *text)
{
    const char *next = text->data;
    char *out = text->data;

    /* An editor can put its own in front of one that it does not know. */
    while (text_after(next, BOM))
        next += strlen(BOM);
    if (next == out && !memchr(text->data, '\r', text->size))
        return;
    for (; *next; next++) {
        if (*next != '\r')
            *out++ = *next;
        else if (next[1] != '\n')
            *out++ = '\n';
    }
    buffer_truncate(text, (size_t)(out - text->data));
}

int encoding_normalize(const char *name, const struct buffer *input, struct buffer *out,
                       struct error *error)
{
    const char *utf16 = utf16_variant(input);

    if (!utf16)
        buffer_append(out, input->data, input->size);
    else if (encoding_convert(utf16, input->data, input->size, out) < 0 && !out->failed)
        return error_set(error, -EINVAL, "%s: not text, or damaged UTF-16", name);
    if (out->failed)
        return error_no_memory(error);

    if (memchr(out->data, '\0', out->size))
        return error_set(error, -EINVAL, "%s: not text: it holds a NUL byte", name);
    strip_bom_and_cr(out);
    if (strspn(out->data, TEXT_SPACE) == out->size)
        return error_set(error, -EINVAL, "%s: the input is empty", name);
    return utf16 != NULL;
}
