/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/libvirt/record.h"

#include "base/text.h"
#include "guest/libvirt/namespace.h"
#include "xml/edit.h"

#define RECORD_VERSION "1"

const char *const item_names[ITEM_COUNT] = {
    "feature-pebs",   "model-fallback", "model",          "vendor", "cpu-match", "cpu-mode",
    "cpu-migratable", "feature-ds",     "feature-dtes64", "pmu",    "locked",
};

bool value_set(struct value *value, const char *text)
{
    size_t size = text ? strlen(text) : 0;

    *value = (struct value){ .present = text != NULL };
    if (size >= sizeof(value->text))
        return false;
    if (text)
        memcpy(value->text, text, size + 1);
    return true;
}

/* libvirt keeps the first element of each namespace, whatever its name. */
xmlNode *record_find(xmlNode *metadata)
{
    FOR_EACH_CHILD(node, metadata)
        if (xml_is_in(node, RECORD_NAMESPACE, (const char *)node->name))
            return node;
    return NULL;
}

static bool read_change(const xmlNode *node, struct record *record)
{
    int item = TEXT_LOOKUP(item_names, xml_attribute(node, "item"));
    if (item < 0 || record->changes[item].made)
        return false;

    struct change *change = &record->changes[item];
    const char *position = xml_attribute(node, "position");
    uint64_t number = POSITION_LAST;

    change->made = true;
    if (position && !text_equal(text_read_number(position, 10, &number), ""))
        return false;
    change->position = number;
    return value_set(&change->old, xml_attribute(node, "old")) &&
           value_set(&change->new, xml_attribute(node, "new"));
}

void record_read(xmlNode *node, struct record *record)
{
    int request = TEXT_LOOKUP(request_names, xml_attribute(node, "request"));
    int tier = TEXT_LOOKUP(tier_names, xml_attribute(node, "tier"));
    int source = TEXT_LOOKUP(source_names, xml_attribute(node, "source"));

    *record = (struct record){
        .request = request < 0 ? REQUEST_REQUIRE : (enum request)request,
        .tier = tier < 0 ? TIER_NONE : (enum tier)tier,
        .source = source < 0 ? SOURCE_LIVE : (enum source)source,
    };
    if (!xml_is_in(node, RECORD_NAMESPACE, "record") ||
        !text_equal(xml_attribute(node, "version"), RECORD_VERSION))
        record->defect = "it is not a record of version " RECORD_VERSION;
    else if (request < 0)
        record->defect = "it holds no valid request";

    FOR_EACH_CHILD(child, node) {
        int reason = reason_find(xml_attribute(child, "id"));

        if (xml_is_in(child, RECORD_NAMESPACE, "reason") && reason >= 0)
            reasons_add(&record->reasons, (enum reason_code)reason);
        if (xml_is_in(child, RECORD_NAMESPACE, "change") && !read_change(child, record) &&
            !record->defect)
            record->defect = "one of its changes is unknown, repeated or malformed";
    }
}

static void write_change(struct document *document, xmlNode *parent, enum item item,
                         const struct change *change)
{
    xmlNode *node = document_insert(document, parent, POSITION_LAST, "change", NULL);
    char position[32];

    document_set_attribute(document, node, "item", item_names[item]);
    document_set_attribute(document, node, "old", value_get(&change->old));
    document_set_attribute(document, node, "new", value_get(&change->new));
    if (change->position != POSITION_LAST)
        document_set_attribute(document, node, "position",
                               text_format(position, sizeof(position), "%zu", change->position));
}

void record_write(struct document *document, xmlNode *metadata, const struct record *record)
{
    xmlNode *node = document_insert(document, metadata, POSITION_LAST, "record", NULL);

    document_set_namespace(document, node, "pebsprobe", RECORD_NAMESPACE);
    document_set_attribute(document, node, "version", RECORD_VERSION);
    document_set_attribute(document, node, "request", request_names[record->request]);
    document_set_attribute(document, node, "tier", tier_names[record->tier]);
    document_set_attribute(document, node, "source", source_names[record->source]);

    FOR_EACH_REASON(reason, &record->reasons)
        document_set_attribute(document,
                               document_insert(document, node, POSITION_LAST, "reason", NULL), "id",
                               reason_id(reason));
    for (enum item item = 0; item < ITEM_COUNT; item++)
        if (record->changes[item].made)
            write_change(document, node, item, &record->changes[item]);
}

static bool change_equal(const struct change *a, const struct change *b)
{
    return a->made == b->made && (!a->made || (a->position == b->position &&
                                               text_equal(value_get(&a->old), value_get(&b->old)) &&
                                               text_equal(value_get(&a->new), value_get(&b->new))));
}

bool record_equal(const struct record *a, const struct record *b)
{
    bool equal = !a->defect && !b->defect && a->request == b->request && a->tier == b->tier &&
                 a->source == b->source && a->reasons.count == b->reasons.count;

    for (size_t i = 0; equal && i < a->reasons.count; i++)
        equal = a->reasons.item[i].code == b->reasons.item[i].code;
    for (size_t i = 0; equal && i < ITEM_COUNT; i++)
        equal = change_equal(&a->changes[i], &b->changes[i]);
    return equal;
}
