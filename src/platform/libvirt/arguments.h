/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The arguments in a domain's <qemu:commandline>. */

#include "guest/qemu-arguments.h"
#include "xml/document.h"

/*
 * Takes a list of requests, for a user who can add arguments but no XML, as in TrueNAS. QEMU has no
 * such option, so a request that did not pass through us cannot go unnoticed.
 */
#define REQUEST_OPTION "-pebsprobe"

struct arguments {
    struct document *document;
    xmlNode *domain;
    const char **words; /* ends in NULL; or is NULL if there are none */
    struct qemu_arguments effect;
};

/* These mark the document as failed when memory runs out. Each edit keeps ARGUMENTS current. */
void arguments_read(struct document *document, xmlNode *domain, struct arguments *arguments);
void arguments_clear(struct arguments *arguments);
void arguments_replace(struct arguments *arguments, size_t index, const char *word);

/* The rest of the last value of OPTION that starts with PREFIX, or NULL. */
const char *arguments_find_option(const struct arguments *arguments, const char *option,
                                  const char *prefix);

/* Replaces that option with one at the end. A NULL value only removes it. */
void arguments_set_option(struct arguments *arguments, const char *option, const char *prefix,
                          const char *value);

xmlNode *arguments_node(const struct arguments *arguments, size_t index);

/* Reads REQUEST_OPTION. Returns the index of its value, or 0 if there is none. */
int arguments_find_requests(const struct arguments *arguments, struct requests *requests,
                            struct error *error);
