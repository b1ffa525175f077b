/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Our record in a domain's <metadata>; xml-schemas/record.rng has the format. */

#include "host/facts.h"
#include "model/outcome.h"
#include "model/reason.h"
#include "platform/libvirt/item.h"

struct change {
    bool made;
    struct value old, new;
    size_t position; /* of an element that was removed */
};

struct record {
    const char *defect; /* why it cannot be read, or NULL */
    struct requests requests;
    enum outcome outcomes[CAPABILITY_COUNT];
    enum tier tier;
    enum source source;
    struct reasons reasons; /* without their details */
    struct change changes[ITEM_COUNT];
};

bool is_record(const xmlNode *node);
xmlNode *record_find(xmlNode *metadata);

/* A record whose requests cannot be read is taken to require PEBS, the strictest reading. */
void record_read(xmlNode *node, struct record *record);
void record_write(struct document *document, xmlNode *metadata, const struct record *record);
bool record_equal(const struct record *a, const struct record *b);
