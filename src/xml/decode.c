/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "xml/decode.h"

#include <libxml/parser.h>
#include <strings.h>

#include "base/encoding.h"
#include "base/text.h"

#define DECLARATION_SIZE_MAX 4096

DEFINE_CLEANUP(tree_release, xmlDoc, xmlFreeDoc)

/* Editors change a file's encoding and leave its declaration, which libvirt ignores. */
static bool has_utf8_sequences(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return *text && text_is_utf8(text);
}

/* What libxml2 makes of the text up to the first ">", where any declaration ends. */
static xmlDoc *parse_head(const char *text)
{
    size_t size = strcspn(text, ">") + 1;

    if (text[1] != '?' || !text[size - 1] || size > DECLARATION_SIZE_MAX)
        return NULL;
    return xmlReadMemory(text, (int)size, NULL, NULL,
                         XML_PARSE_RECOVER | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                             XML_PARSE_NONET);
}

int xml_decode(const char *name, const struct buffer *input, bool always_utf8, struct buffer *text,
               struct error *error)
{
    int r = encoding_normalize(name, input, text, error);
    if (r < 0)
        return r;
    if (text->data[strspn(text->data, TEXT_SPACE)] != '<')
        return error_set(error, -EINVAL, "%s: not XML: it does not begin with '<'", name);

    CLEANUP(tree_release) xmlDoc *head = parse_head(text->data);
    const char *declared = head ? (const char *)head->encoding : NULL;
    const char *place =
        declared && strcasecmp(declared, "UTF-8") != 0 ? strstr(text->data, declared) : NULL;
    if (!place)
        return 0;

    AUTO_BUFFER result = { 0 };
    const char *rest = place + strlen(declared);
    buffer_printf(&result, "%.*sUTF-8", (int)(place - text->data), text->data);
    if (r > 0 || always_utf8 || has_utf8_sequences(rest) || strncasecmp(declared, "UTF-16", 6) == 0)
        buffer_puts(&result, rest);
    else if (encoding_convert(declared, rest, strlen(rest), &result) < 0 && !result.failed)
        return error_set(error, -EINVAL, "%s: cannot be read as '%s', the encoding it declares",
                         name, declared);
    if (result.failed)
        return error_no_memory(error);

    /* An encoding such as UTF-7 can hide a NUL or a CR. */
    buffer_clear(text);
    r = encoding_normalize(name, &result, text, error);
    return r < 0 ? r : 0;
}
