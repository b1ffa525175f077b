/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Every value in a domain that we ever change, and how each is read and written. */

#include "platform/libvirt/arguments.h"

/* An item below CAPABILITY_COUNT is the <feature> that asks for that capability. */
enum item {
    ITEM_MODEL_FALLBACK = CAPABILITY_COUNT,
    ITEM_MODEL,
    ITEM_VENDOR,
    ITEM_CPU_MATCH,
    ITEM_CPU_MODE,
    ITEM_CPU_MIGRATABLE,
    ITEM_FEATURE_DS,
    ITEM_FEATURE_DTES64,
    ITEM_PMU,
    ITEM_LOCKED,
    ITEM_FEATURE_HLE,
    ITEM_FEATURE_RTM,
    ITEM_FREE_PAGE_REPORTING,
    ITEM_CPU_ARGUMENT,
    ITEM_OVERCOMMIT_ARGUMENT,
    ITEM_FEATURE_INTEL_PT,
    ITEM_LBR_FORMAT,
    ITEM_FEATURE_PDCM,
    ITEM_EMULATOR,
    ITEM_PEBS_PROPERTY,
    ITEM_LOCK_ARGUMENT,
    ITEM_KVMCLOCK,
    ITEM_CLOCK_OFFSET,
    ITEM_COUNT,
};

/* What we add to a user's arguments. */
#define CPU_ARGUMENT_SUFFIX ",migratable=off"
#define OVERCOMMIT_ARGUMENT_PREFIX "mem-lock=on,"

struct value {
    bool present;
    char text[64];
};

/* Sets VALUE to TEXT, or to absent for NULL. Returns false if it does not fit. */
bool value_set(struct value *value, const char *text);

static inline const char *value_get(const struct value *value)
{
    return value->present ? value->text : NULL;
}

struct domain;

const char *item_name(enum item item);

/* The item with this name, or -1. */
int item_lookup(const char *name);

/* An element that is there with nothing to say has the value "". Returns false if it is too long.
 */
bool item_read(const struct domain *domain, enum item item, struct value *value);
bool item_is(const struct domain *domain, enum item item, const char *text);

/* A NULL text removes it. */
void item_write(struct domain *domain, enum item item, const char *text, size_t position);

/* The item's element if that comes and goes with the value, and is there; or NULL. */
xmlNode *item_element(const struct domain *domain, enum item item);

/* The second of two like elements where the record has room for one, or NULL. */
const xmlNode *item_find_repeat(const struct domain *domain);
