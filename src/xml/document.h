/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * XML through libxml2, with no DOCTYPE and so no entities. The document also remembers where each
 * element stands in its text, so that edit.h can write back all that it did not touch.
 */

#include <libxml/tree.h>
#include <libxml/xmlerror.h>

#include "base/buffer.h"
#include "base/error.h"

/* Offsets in the text. In <a/>, close equals end. */
struct span {
    size_t start;   /* the start tag's "<" */
    size_t tag_end; /* its ">" or "/>" */
    size_t close;   /* the end tag's "<" */
    size_t end;
    uint16_t namespaces; /* how many it declares */
    bool edited, attributes_edited;
};

struct document {
    struct buffer text; /* UTF-8 with LF line ends */
    xmlDoc *tree;
    xmlNode *root;
    struct span *spans;
    bool always_utf8; /* set it before parsing to read the bytes as libvirt does */
    bool failed;      /* an edit ran out of memory */
};

int document_parse(const char *name, const struct buffer *input, struct document *document,
                   struct error *error);
void document_clear(struct document *document);

/* NULL for a node that was not in the text. */
static inline struct span *xml_span(const xmlNode *node)
{
    return node->_private;
}

/* The following accept a NULL node, and find nothing in it. */

#define FOR_EACH_CHILD(child, parent) \
    for (xmlNode *child = xmlFirstElementChild(parent); child; child = xmlNextElementSibling(child))

/* Whether NODE is the element NAME in no namespace, or in the namespace URI. */
bool xml_is(const xmlNode *node, const char *name);
bool xml_is_in(const xmlNode *node, const char *uri, const char *name);

xmlNode *xml_child(xmlNode *parent, const char *name);

/* The first <NAME> whose ATTRIBUTE is VALUE. */
xmlNode *xml_child_with(xmlNode *parent, const char *name, const char *attribute,
                        const char *value);

/* The first <NAME> in any <SECTION> of PARENT, like XPath's ./SECTION/NAME. */
xmlNode *xml_grandchild(xmlNode *parent, const char *section, const char *name);

const char *xml_attribute(const xmlNode *node, const char *name);

/* Copies the element's text without the blanks around it. Returns false if it had to be cut. */
bool xml_text(const xmlNode *node, char *out, size_t size);

/* A libxml2 error handler that keeps, in DATA, the first error that counts. */
struct xml_error {
    xmlErrorLevel least_level;
    int code, line;
    char message[256];
};

void xml_keep_error(void *data, const xmlError *error);
