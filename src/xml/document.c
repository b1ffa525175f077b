/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "xml/document.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

#include "base/file.h"
#include "base/text.h"
#include "xml/decode.h"

/* libxml2 needs memory for each node, and looks through all of the other two for each name. */
#define MARKUP_MAX 400000
#define ATTRIBUTES_MAX 256
#define NAMESPACES_MAX 256
/* Below the root. libvirt has the same limit from libxml2, where XML_PARSE_HUGE lifts it. */
#define DEPTH_MAX 256

#define STRINGIFY(text) #text
#define NUMBER_TEXT(macro) STRINGIFY(macro)
#define TOO_MANY_ATTRIBUTES \
    "an element has more than " NUMBER_TEXT(ATTRIBUTES_MAX) " attributes or namespaces"

_Static_assert(ATTRIBUTES_MAX == NAMESPACES_MAX, "one message serves both");

struct parse {
    struct document *document;
    xmlParserCtxt *parser;
    size_t offset; /* how much of the text libxml2 has been given */
    size_t span_count, markup, namespaces, depth;
    struct xml_error first_error;
    const char *objection; /* our own reason to stop */
    int objection_line, objection_code;
};

void xml_keep_error(void *data, const xmlError *error)
{
    struct xml_error *first_error = data;
    const char *message = error->message ? error->message : "out of memory";

    if (first_error->code ||
        (error->level < first_error->least_level && error->code != XML_ERR_NO_MEMORY))
        return;
    first_error->code = error->code;
    first_error->line = error->line;
    text_format(first_error->message, sizeof(first_error->message), "%.*s",
                (int)strcspn(message, "\n"), message);
}

static void object(xmlParserCtxt *parser, int code, const char *objection)
{
    struct parse *parse = parser->_private;

    parse->objection = objection;
    parse->objection_code = code;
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

static bool is_in_endless_tag(const xmlParserCtxt *parser)
{
    (void)parser;
    return false;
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

/* These versions take quadratic time over a tag before they call back. Its arrays grow by doubling.
 */
static bool is_in_endless_tag(const xmlParserCtxt *parser)
{
    return parser->maxatts > 5 * 4 * ATTRIBUTES_MAX || parser->nsNr > 2 * 4 * NAMESPACES_MAX;
}
#endif

static void on_error(void *parser, const xmlError *error)
{
    struct parse *parse = ((xmlParserCtxt *)parser)->_private;

    xml_keep_error(&parse->first_error, error);
    /* It would go on to look for more errors, without the callbacks that bound its work. */
    if (parse->first_error.code)
        stop_after_error(parser);
}

static void on_doctype(void *parser, const xmlChar *name, const xmlChar *public,
                       const xmlChar *system)
{
    (void)name, (void)public, (void)system;
    object(parser, -EINVAL, "a DOCTYPE is not allowed");
}

static bool count_markup(xmlParserCtxt *parser, size_t more)
{
    struct parse *parse = parser->_private;

    parse->markup += more;
    if (parse->markup > MARKUP_MAX)
        object(parser, -EFBIG, "more than " NUMBER_TEXT(MARKUP_MAX) " tags and attributes");
    return parse->markup <= MARKUP_MAX;
}

static void on_comment(void *parser, const xmlChar *text)
{
    if (count_markup(parser, 1))
        xmlSAX2Comment(parser, text);
}

static void on_instruction(void *parser, const xmlChar *target, const xmlChar *text)
{
    if (count_markup(parser, 1))
        xmlSAX2ProcessingInstruction(parser, target, text);
}

static int on_read(void *data, char *out, int room)
{
    struct parse *parse = data;
    const struct buffer *text = &parse->document->text;
    size_t size =
        text->size - parse->offset < (size_t)room ? text->size - parse->offset : (size_t)room;

    /* To stop the parser from here would free the buffer that it is filling. */
    if (is_in_endless_tag(parse->parser)) {
        parse->objection = TOO_MANY_ATTRIBUTES;
        parse->objection_code = -EFBIG;
        parse->objection_line = xmlSAX2GetLineNumber(parse->parser);
        return 0;
    }
    memcpy(out, text->data + parse->offset, size);
    parse->offset += size;
    return (int)size;
}

/* A "<" cannot stand inside a tag, so the last one before OFFSET opens it. */
static size_t tag_start(const struct buffer *text, size_t offset)
{
    /* Under ASan, memrchr() would check all the text before it each time. */
    while (offset > 0 && text->data[--offset] != '<')
        continue;
    return offset;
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

    parse->namespaces += (size_t)namespace_count;
    if (attribute_count > ATTRIBUTES_MAX || parse->namespaces > NAMESPACES_MAX) {
        object(parser, -EFBIG, TOO_MANY_ATTRIBUTES);
        return;
    }
    if (parse->depth++ > DEPTH_MAX) {
        object(parser, -EINVAL,
               "elements are nested to a depth of more than " NUMBER_TEXT(DEPTH_MAX));
        return;
    }
    if (!count_markup(parser, 1 + (size_t)attribute_count + (size_t)namespace_count))
        return;

    /* Nothing looks up an xml:id, and libxml2's table of them fills in quadratic time. */
    parser->loadsubset |= XML_SKIP_IDS;
    xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                          defaulted_count, attributes);
    if (!parser->node || parser->node == parent)
        return;

    struct span *span = &document->spans[parse->span_count++];
    size_t offset = parser_offset(parser, &document->text);
    *span = (struct span){ .start = tag_start(&document->text, offset),
                           .tag_end = offset,
                           .namespaces = (uint16_t)namespace_count };
    parser->node->_private = span;
}

static void on_end(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    xmlParserCtxt *parser = data;
    struct parse *parse = parser->_private;
    const struct buffer *text = &parse->document->text;
    struct span *span = parser->node ? xml_span(parser->node) : NULL;

    parse->depth--;
    if (span) {
        parse->namespaces -= span->namespaces;
        span->end = parser_offset(parser, text);
        span->close = text->data[span->tag_end] == '/' ? span->end : tag_start(text, span->end);
    }
    xmlSAX2EndElementNs(parser, name, prefix, uri);
}

DEFINE_CLEANUP(parser_release, xmlParserCtxt, xmlFreeParserCtxt)

int document_parse(const char *name, const struct buffer *input, struct document *document,
                   struct error *error)
{
    struct parse parse = { .document = document, .first_error.least_level = XML_ERR_FATAL };

    if (input->size > FILE_SIZE_MAX)
        return error_set(error, -EFBIG, "%s: larger than the limit of %llu MiB", name,
                         FILE_SIZE_MAX / MIB);

    int r = xml_decode(name, input, document->always_utf8, &document->text, error);
    if (r < 0)
        return r;

    /* The shortest start tag is "<a>". */
    size_t elements = document->text.size / 3;
    document->spans =
        calloc(elements < MARKUP_MAX ? elements + 1 : MARKUP_MAX, sizeof(*document->spans));
    CLEANUP(parser_release) xmlParserCtxt *parser = xmlNewParserCtxt();
    if (!document->spans || !parser)
        return error_no_memory(error);

    /*
     * A node that libxml2 has no memory for is left out, which could hide a record or a conflict.
     * It tells this thread's handler of some such failures, and errno of the rest.
     */
    xmlStructuredErrorFunc other_handler = xmlStructuredError;
    void *other_data = xmlStructuredErrorContext;
    xmlSetStructuredErrorFunc(&parse.first_error, (xmlStructuredErrorFunc)xml_keep_error);
    errno = 0;

    parser->_private = &parse;
    parser->sax->serror = (xmlStructuredErrorFunc)on_error;
    parser->sax->internalSubset = on_doctype;
    parser->sax->startElementNs = on_start;
    parser->sax->endElementNs = on_end;
    parser->sax->comment = on_comment;
    parser->sax->processingInstruction = on_instruction;
    parse.parser = parser;
    /* The input has a limit of its own. libxml2 reports its lower one as a lack of memory. */
    document->tree = xmlCtxtReadIO(parser, on_read, NULL, &parse, NULL, NULL,
                                   XML_PARSE_NONET | XML_PARSE_BIG_LINES | XML_PARSE_COMPACT |
                                       XML_PARSE_NOCDATA | XML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
    document->root = xmlDocGetRootElement(document->tree);

    xmlSetStructuredErrorFunc(other_data, other_handler);

    if (errno == ENOMEM)
        return error_no_memory(error);
    if (parse.objection)
        return error_set(error, parse.objection_code, "%s:%d: %s", name, parse.objection_line,
                         parse.objection);
    if (parse.first_error.code && parse.first_error.code != XML_ERR_NO_MEMORY)
        return error_set(error, -EINVAL, "%s:%d: not well-formed XML: %s", name,
                         parse.first_error.line, parse.first_error.message);
    if (parse.first_error.code || !document->root)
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
