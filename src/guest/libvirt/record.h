/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Our record in a domain's <metadata>; xml-schemas/record.rng has the format. */

#include "policy/decision.h"
#include "xml/document.h"

/* Every value that we ever change. */
enum item {
    ITEM_FEATURE_PEBS,
    ITEM_MODEL_FALLBACK,
    ITEM_MODEL,
    ITEM_VENDOR,
    ITEM_CPU_MATCH,
    ITEM_CPU_MODE,
    ITEM_CPU_MIGRATABLE,
    ITEM_FEATURE_DS,
    ITEM_FEATURE_DTES64,
    ITEM_PMU,
    ITEM_LOCKED,
    ITEM_COUNT,
};

extern const char *const item_names[ITEM_COUNT];

struct value {
    bool present;
    char text[64];
};

struct change {
    bool made;
    struct value old, new;
    size_t position; /* of an element that was removed */
};

struct record {
    const char *defect; /* why it cannot be read, or NULL */
    enum request request;
    enum tier tier;
    enum source source;
    struct reasons reasons; /* without their details */
    struct change changes[ITEM_COUNT];
};

/* Sets VALUE to TEXT, or to absent for NULL. Returns false if it does not fit. */
bool value_set(struct value *value, const char *text);

static inline const char *value_get(const struct value *value)
{
    return value->present ? value->text : NULL;
}

xmlNode *record_find(xmlNode *metadata);

/* A record whose request cannot be read is taken to require PEBS, the strictest reading. */
void record_read(xmlNode *node, struct record *record);
void record_write(struct document *document, xmlNode *metadata, const struct record *record);
bool record_equal(const struct record *a, const struct record *b);
