/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * Edits a document so that the result differs from its text only where it must. libxml2's own
 * writer would respell every quote and character reference, and no diff could be reviewed.
 *
 * Every function accepts the NULL that an earlier one returned, and document_write() reports it.
 */

#include "xml/document.h"

#define POSITION_LAST SIZE_MAX

/* How many elements precede NODE in its parent. */
size_t xml_position(xmlNode *node);

/* TEXT may be NULL. */
xmlNode *document_insert(struct document *document, xmlNode *parent, size_t position,
                         const char *name, const char *text);
void document_remove(struct document *document, xmlNode *node);

/* Removes NODE if neither an element nor a comment is left in it. */
void document_prune(struct document *document, xmlNode *node);

/* A NULL value removes the attribute. */
void document_set_attribute(struct document *document, xmlNode *node, const char *name,
                            const char *value);

/* Declares a namespace on a new element. The element and its later children are then in it. */
void document_set_namespace(struct document *document, xmlNode *node, const char *prefix,
                            const char *uri);

int document_write(const struct document *document, struct buffer *out);
