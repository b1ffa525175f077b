/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "xml/document.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <strings.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"

/* libxml2 needs memory for each node, and quadratic time for one element's attributes. */
#define MARKUP_MAX 400000
#define ATTRIBUTES_MAX 256

struct parse {
    struct document *document;
    size_t span_count, span_limit;
    struct xml_error complaint;
    const char *objection; /* our own reason to stop */
    int objection_line;
};

void xml_keep_error(void *data, const xmlError *error)
{
    struct xml_error *complaint = data;
    const char *message = error->message ? error->message : "out of memory";

    if (complaint->code ||
        (error->level < complaint->least_level && error->code != XML_ERR_NO_MEMORY))
        return;
    complaint->code = error->code;
    complaint->line = error->line;
    text_format(complaint->message, sizeof(complaint->message), "%.*s", (int)strcspn(message, "\n"),
                message);
}

static void object(xmlParserCtxt *parser, const char *objection)
{
    struct parse *parse = parser->_private;

    parse->objection = objection;
    parse->objection_line = xmlSAX2GetLineNumber(parser);
    xmlStopParser(parser);
}

#if LIBXML_VERSION >= 21400
static void stop_after_error(xmlParserCtxt *parser)
{
    xmlStopParser(parser);
}

static size_t bytes_consumed(xmlParserCtxt *parser)
{
    unsigned long offset = 0;

    xmlCtxtGetInputPosition(parser, 0, NULL, NULL, NULL, &offset);
    return offset;
}
#else
/* Here xmlStopParser() would free the input under the function that reports the error. */
static void stop_after_error(xmlParserCtxt *parser)
{
    parser->instate = XML_PARSER_EOF;
}

static size_t bytes_consumed(xmlParserCtxt *parser)
{
    return (size_t)xmlByteConsumed(parser);
}
#endif

static void on_error(void *parser, const xmlError *error)
{
    struct parse *parse = ((xmlParserCtxt *)parser)->_private;

    xml_keep_error(&parse->complaint, error);
    /* It would go on to look for more errors, without the callbacks that bound its work. */
    if (parse->complaint.code)
        stop_after_error(parser);
}

static void on_doctype(void *parser, const xmlChar *name, const xmlChar *public,
                       const xmlChar *system)
{
    (void)name, (void)public, (void)system;
    object(parser, "a DOCTYPE is not allowed");
}

/* A "<" cannot stand inside a tag, so the last one before OFFSET opens it. */
static size_t tag_start(const struct buffer *text, size_t offset)
{
    const char *bracket = memrchr(text->data, '<', offset);

    return bracket ? (size_t)(bracket - text->data) : 0;
}

static size_t parser_offset(xmlParserCtxt *parser, const struct buffer *text)
{
    size_t offset = bytes_consumed(parser);

    return offset > text->size ? text->size : offset;
}

static void on_start(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes)
{
    xmlParserCtxt *parser = data;
    struct parse *parse = parser->_private;
    struct document *document = parse->document;
    const xmlNode *parent = parser->node;

    if (parse->span_count == parse->span_limit) {
        object(parser, "libxml2 sees more elements than the text has tags");
        return;
    }
    xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                          defaulted_count, attributes);
    if (!parser->node || parser->node == parent)
        return;

    struct span *span = &document->spans[parse->span_count++];
    size_t offset = parser_offset(parser, &document->text);
    *span = (struct span){ .start = tag_start(&document->text, offset), .tag_end = offset };
    parser->node->_private = span;
}

static void on_end(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    xmlParserCtxt *parser = data;
    const struct buffer *text = &((struct parse *)parser->_private)->document->text;
    struct span *span = parser->node ? xml_span(parser->node) : NULL;

    if (span) {
        span->end = parser_offset(parser, text);
        span->close = text->data[span->tag_end] == '/' ? span->end : tag_start(text, span->end);
    }
    xmlSAX2EndElementNs(parser, name, prefix, uri);
}

/* Editors change a file's encoding and leave its declaration, which libvirt ignores. */
static bool has_utf8_sequences(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return *text && text_is_utf8(text);
}

/* Converts from the encoding that the declaration names, and has it name UTF-8 instead. */
static int apply_declared_encoding(const char *name, bool is_utf8, struct buffer *text,
                                   struct error *error)
{
    const char *start = text_after(text->data, "<?xml");
    const char *end = start && strspn(start, TEXT_SPACE) ? strstr(start, "?>") : NULL;
    const char *key = end ? memmem(text->data, (size_t)(end - text->data), "encoding", 8) : NULL;
    const char *quote = key ? strpbrk(key, "'\"") : NULL;
    if (!quote || quote > end)
        return 0;

    const char *value = quote + 1, *rest = value + strcspn(value, "'\"?/");
    size_t rest_size = text->size - (size_t)(rest - text->data);
    char encoding[64];
    text_format(encoding, sizeof(encoding), "%.*s", (int)(rest - value), value);
    if (strcasecmp(encoding, "UTF-8") == 0)
        return 0;

    AUTO_BUFFER result = { 0 };
    buffer_printf(&result, "%.*sUTF-8", (int)(value - text->data), text->data);
    if (is_utf8 || strncasecmp(encoding, "UTF-16", 6) == 0)
        buffer_append(&result, rest, rest_size);
    else if (encoding_convert(encoding, rest, rest_size, &result) < 0 && !result.failed)
        return error_set(error, -EINVAL, "%s: cannot be read as '%s', the encoding it declares",
                         name, encoding);
    if (result.failed)
        return error_no_memory(error);

    /* An encoding such as UTF-7 can hide a NUL or a CR. */
    buffer_clear(text);
    return encoding_normalize(name, &result, text, error);
}

/* Returns a bound on the number of elements. */
static int check_limits(const char *name, const char *text, struct error *error)
{
    int tags = 0, markup = 0, attributes = 0;
    bool in_tag = false;

    /* libxml2 would take some other beginnings for EBCDIC, and see tags that we do not. */
    if (text[strspn(text, TEXT_SPACE)] != '<')
        return error_set(error, -EINVAL, "%s: not XML: it does not begin with '<'", name);

    /* No tag has a "<" in it, and each attribute has an "=" before a quote. */
    for (; (text = strpbrk(text, "<=")); text++) {
        const char *next = text + 1 + strspn(text + 1, TEXT_SPACE);

        if (*text == '<') {
            attributes = 0;
            tags++;
            markup++;
            in_tag = text[1] != '!' && text[1] != '?';
        } else if (in_tag && (*next == '"' || *next == '\'')) {
            attributes++;
            markup++;
        }
        if (markup > MARKUP_MAX)
            return error_set(error, -EFBIG, "%s: more than %d tags and attributes", name,
                             MARKUP_MAX);
        if (attributes > ATTRIBUTES_MAX)
            return error_set(error, -EFBIG, "%s: an element has more than %d attributes", name,
                             ATTRIBUTES_MAX);
    }
    return tags;
}

DEFINE_CLEANUP(parser_release, xmlParserCtxt, xmlFreeParserCtxt)

int document_parse(const char *name, const struct buffer *input, struct document *document,
                   struct error *error)
{
    struct parse parse = { .document = document, .complaint.least_level = XML_ERR_FATAL };

    if (input->size > FILE_SIZE_MAX)
        return error_set(error, -EFBIG, "%s: larger than the limit of %llu MiB", name,
                         FILE_SIZE_MAX / MIB);

    int r = encoding_normalize(name, input, &document->text, error);
    if (r >= 0)
        r = apply_declared_encoding(
            name, r > 0 || document->always_utf8 || has_utf8_sequences(document->text.data),
            &document->text, error);
    if (r >= 0)
        r = check_limits(name, document->text.data, error);
    if (r < 0)
        return r;

    parse.span_limit = (size_t)r;
    document->spans = calloc(parse.span_limit + 1, sizeof(*document->spans));
    CLEANUP(parser_release) xmlParserCtxt *parser = xmlNewParserCtxt();
    if (!document->spans || !parser)
        return error_no_memory(error);

    /*
     * A node that libxml2 has no memory for is left out, which could hide a record or a conflict.
     * It tells this thread's handler of some such failures, and errno of the rest.
     */
    xmlStructuredErrorFunc other_handler = xmlStructuredError;
    void *other_data = xmlStructuredErrorContext;
    xmlSetStructuredErrorFunc(&parse.complaint, (xmlStructuredErrorFunc)xml_keep_error);
    errno = 0;

    parser->_private = &parse;
    parser->sax->serror = (xmlStructuredErrorFunc)on_error;
    parser->sax->internalSubset = on_doctype;
    parser->sax->startElementNs = on_start;
    parser->sax->endElementNs = on_end;
    document->tree = xmlCtxtReadMemory(
        parser, document->text.data, (int)document->text.size, NULL, NULL,
        XML_PARSE_NONET | XML_PARSE_BIG_LINES | XML_PARSE_COMPACT | XML_PARSE_IGNORE_ENC);
    document->root = xmlDocGetRootElement(document->tree);

    xmlSetStructuredErrorFunc(other_data, other_handler);

    if (errno == ENOMEM)
        return error_no_memory(error);
    if (parse.objection)
        return error_set(error, -EINVAL, "%s:%d: %s", name, parse.objection_line, parse.objection);
    if (parse.complaint.code && parse.complaint.code != XML_ERR_NO_MEMORY)
        return error_set(error, -EINVAL, "%s:%d: not well-formed XML: %s", name,
                         parse.complaint.line, parse.complaint.message);
    if (parse.complaint.code || !document->root)
        return error_no_memory(error);
    return 0;
}

void document_clear(struct document *document)
{
    buffer_clear(&document->text);
    xmlFreeDoc(document->tree);
    free(document->spans);
    *document = (struct document){ 0 };
}

bool xml_is_in(const xmlNode *node, const char *uri, const char *name)
{
    return node && node->type == XML_ELEMENT_NODE && text_equal((const char *)node->name, name) &&
           text_equal(node->ns ? (const char *)node->ns->href : NULL, uri);
}

bool xml_is(const xmlNode *node, const char *name)
{
    return xml_is_in(node, NULL, name);
}

xmlNode *xml_child(xmlNode *parent, const char *name)
{
    FOR_EACH_CHILD(child, parent)
        if (xml_is(child, name))
            return child;
    return NULL;
}

xmlNode *xml_child_with(xmlNode *parent, const char *name, const char *attribute, const char *value)
{
    FOR_EACH_CHILD(child, parent)
        if (xml_is(child, name) && text_equal(xml_attribute(child, attribute), value))
            return child;
    return NULL;
}

xmlNode *xml_grandchild(xmlNode *parent, const char *section, const char *name)
{
    FOR_EACH_CHILD(child, parent) {
        xmlNode *found = xml_is(child, section) ? xml_child(child, name) : NULL;

        if (found)
            return found;
    }
    return NULL;
}

/* Like libvirt, this takes no notice of an attribute's namespace. */
const char *xml_attribute(const xmlNode *node, const char *name)
{
    for (const xmlAttr *attribute = node ? node->properties : NULL; attribute;
         attribute = attribute->next) {
        const xmlNode *value = attribute->children;

        if (text_equal((const char *)attribute->name, name))
            return value && value->content ? (const char *)value->content : "";
    }
    return NULL;
}

bool xml_text(const xmlNode *node, char *out, size_t size)
{
    size_t used = 0;
    bool whole = true;

    for (const xmlNode *part = node ? node->children : NULL; whole && part; part = part->next) {
        if ((part->type != XML_TEXT_NODE && part->type != XML_CDATA_SECTION_NODE) || !part->content)
            continue;

        const char *text = (const char *)part->content;
        if (used == 0)
            text += strspn(text, TEXT_SPACE);
        for (size_t length; whole && (length = text_character_size(text)) > 0; text += length) {
            if (used + length < size) {
                memcpy(out + used, text, length);
                used += length;
            } else {
                whole = strchr(TEXT_SPACE, *text) != NULL;
            }
        }
    }
    while (used > 0 && strchr(TEXT_SPACE, out[used - 1]))
        used--;
    out[used] = '\0';
    return whole;
}
