/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "xml/edit.h"

#include "base/text.h"

static void mark_edited(xmlNode *node)
{
    for (; node && node->type == XML_ELEMENT_NODE; node = node->parent)
        if (xml_span(node))
            xml_span(node)->edited = true;
}

size_t xml_position(xmlNode *node)
{
    size_t position = 0;

    while ((node = xmlPreviousElementSibling(node)))
        position++;
    return position;
}

xmlNode *document_insert(struct document *document, xmlNode *parent, size_t position,
                         const char *name, const char *text)
{
    xmlNode *node =
        parent ? xmlNewDocRawNode(document->tree, parent->ns, BAD_CAST name, BAD_CAST text) : NULL;

    if (!node || !node->name || (text && !(node->children && node->children->content))) {
        xmlFreeNode(node);
        document->failed = true;
        return NULL;
    }

    xmlNode *next = xmlFirstElementChild(parent);
    for (; next && position > 0; position--)
        next = xmlNextElementSibling(next);
    if (next)
        xmlAddPrevSibling(next, node);
    else
        xmlAddChild(parent, node);
    mark_edited(parent);
    return node;
}

void document_remove(struct document *document, xmlNode *node)
{
    if (!node)
        return;
    mark_edited(node->parent);

    if (xml_span(node)) {
        /* A placeholder, which readers pass over, tells the writer which text to leave out. */
        xmlNode *gap = xmlNewDocPI(document->tree, BAD_CAST "removed", NULL);

        if (gap) {
            gap->_private = xml_span(node);
            xmlAddPrevSibling(node, gap);
        }
        document->failed |= !gap;
    }
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

static bool is_empty(const xmlNode *node)
{
    for (const xmlNode *child = node->children; child; child = child->next)
        if (!xmlIsBlankNode(child) && !(child->type == XML_PI_NODE && xml_span(child)))
            return false;
    return true;
}

void document_prune(struct document *document, xmlNode *node)
{
    if (node && is_empty(node))
        document_remove(document, node);
}

void document_set_attribute(struct document *document, xmlNode *node, const char *name,
                            const char *value)
{
    if (!node)
        return;

    xmlAttr *attribute = xmlHasProp(node, BAD_CAST name);
    if (value)
        xmlSetNsProp(node, attribute ? attribute->ns : NULL, BAD_CAST name, BAD_CAST value);
    else if (attribute)
        xmlRemoveProp(attribute);
    else
        return;

    document->failed |= value && !text_equal(xml_attribute(node, name), value);
    if (xml_span(node))
        xml_span(node)->attributes_edited = true;
    mark_edited(node);
}

void document_set_namespace(struct document *document, xmlNode *node, const char *prefix,
                            const char *uri)
{
    xmlNs *namespace = node ? xmlNewNs(node, BAD_CAST uri, BAD_CAST prefix) : NULL;

    document->failed |= !namespace || !namespace->href || !namespace->prefix;
    xmlSetNs(node, namespace);
}

struct writer {
    const char *text;
    struct buffer *out;
    char quote; /* the one that the document prefers */
};

static void copy(const struct writer *writer, size_t from, size_t to)
{
    buffer_append(writer->out, writer->text + from, to - from);
}

/* Where the blanks before TO begin, but not before FROM. */
static size_t before_blanks(const struct writer *writer, size_t from, size_t to)
{
    while (to > from && strchr(TEXT_SPACE, writer->text[to - 1]))
        to--;
    return to;
}

static void write_escaped(const struct writer *writer, const xmlChar *text)
{
    for (; text && *text; text++) {
        if (strchr("<>&'\"\t\n\r", *text))
            buffer_printf(writer->out, "&#%d;", *text);
        else
            buffer_append(writer->out, text, 1);
    }
}

static void write_name(const struct writer *writer, const xmlNs *namespace, const xmlChar *name)
{
    if (namespace && namespace->prefix)
        buffer_printf(writer->out, "%s:", namespace->prefix);
    buffer_puts(writer->out, (const char *)name);
}

static void write_value(const struct writer *writer, const xmlChar *value)
{
    buffer_printf(writer->out, "=%c", writer->quote);
    write_escaped(writer, value);
    buffer_append(writer->out, &writer->quote, 1);
}

/* All but the closing ">" or "/>". */
static void write_start_tag(const struct writer *writer, const xmlNode *node)
{
    const struct span *span = xml_span(node);

    if (span && !span->attributes_edited) {
        copy(writer, span->start, span->tag_end);
        return;
    }
    buffer_puts(writer->out, "<");
    write_name(writer, node->ns, node->name);
    for (const xmlNs *namespace = node->nsDef; namespace; namespace = namespace->next) {
        buffer_printf(writer->out, " xmlns%s%s", namespace->prefix ? ":" : "",
                      namespace->prefix ? (const char *)namespace->prefix : "");
        write_value(writer, namespace->href);
    }
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
        buffer_puts(writer->out, " ");
        write_name(writer, attribute->ns, attribute->name);
        write_value(writer, attribute->children ? attribute->children->content : NULL);
    }
}

static const struct span *first_span_from(const xmlNode *node)
{
    while (node && !xml_span(node))
        node = node->next;
    return node ? xml_span(node) : NULL;
}

/* Starts a line for NODE, indented like itself, its siblings or its parent. */
static void write_line_start(const struct writer *writer, const xmlNode *node)
{
    const struct span *model = NULL;
    int extra = 0;

    for (; node->parent->type == XML_ELEMENT_NODE; node = node->parent, extra += 2) {
        model = xml_span(node) ? xml_span(node) : first_span_from(node->parent->children);
        if (model)
            break;
    }
    if (!model) {
        buffer_printf(writer->out, "\n%*s", extra, "");
        return;
    }

    size_t blanks = before_blanks(writer, 0, model->start);
    const char *line = memrchr(writer->text + blanks, '\n', model->start - blanks);
    if (line) {
        copy(writer, (size_t)(line - writer->text), model->start);
        buffer_printf(writer->out, "%*s", extra, "");
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): only edited elements recurse, and those are near the root */
static void write_element(const struct writer *writer, xmlNode *node)
{
    static const struct span nowhere;
    const struct span *span = xml_span(node) ? xml_span(node) : &nowhere;
    bool had_end_tag = span->close != span->end;
    size_t cursor = had_end_tag ? span->tag_end + 1 : span->close;

    if (span != &nowhere && !span->edited) {
        copy(writer, span->start, span->end);
        return;
    }
    write_start_tag(writer, node);
    if (is_empty(node)) {
        buffer_puts(writer->out, "/>");
        return;
    }

    buffer_puts(writer->out, ">");
    for (xmlNode *child = node->children; child; child = child->next) {
        const struct span *own = xml_span(child);
        bool element = child->type == XML_ELEMENT_NODE;

        if (own) {
            copy(writer, cursor, element ? own->start : before_blanks(writer, cursor, own->start));
            cursor = own->end;
        } else if (element) {
            /* After any comments in this gap, and before the next line's indentation. */
            const struct span *next = first_span_from(child);
            size_t stop = before_blanks(writer, cursor, next ? next->start : span->close);

            copy(writer, cursor, stop);
            cursor = stop;
            write_line_start(writer, child);
        } else if (span == &nowhere) {
            write_escaped(writer, child->content);
        }
        if (element)
            write_element(writer, child);
    }

    if (had_end_tag) {
        copy(writer, cursor, span->end);
        return;
    }
    if (xmlFirstElementChild(node))
        write_line_start(writer, node);
    buffer_puts(writer->out, "</");
    write_name(writer, node->ns, node->name);
    buffer_puts(writer->out, ">");
}

int document_write(const struct document *document, struct buffer *out)
{
    const struct span *root = xml_span(document->root);
    const char *quote = strpbrk(document->text.data + root->start, "'\"");
    const struct writer writer = { document->text.data, out, (char)(quote ? *quote : '\'') };

    if (document->failed)
        return -ENOMEM;
    copy(&writer, 0, root->start);
    write_element(&writer, document->root);
    copy(&writer, root->end, document->text.size);
    return buffer_status(out);
}
