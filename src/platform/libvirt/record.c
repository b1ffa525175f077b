/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/libvirt/record.h"

#include "base/text.h"
#include "platform/libvirt/namespace.h"
#include "xml/edit.h"

/* libvirt keeps the first element of each namespace, whatever its name. */
bool is_record(const xmlNode *node)
{
    return xml_is_in(node, RECORD_NAMESPACE, (const char *)node->name);
}

xmlNode *record_find(xmlNode *metadata)
{
    FOR_EACH_CHILD(node, metadata)
        if (is_record(node))
            return node;
    return NULL;
}

static bool read_request(const char *name, const char *policy, const char *outcome,
                         struct record *record)
{
    int capability = TEXT_LOOKUP(capability_names, name);
    int request = TEXT_LOOKUP(request_names, policy), result = TEXT_LOOKUP(outcome_names, outcome);

    if (capability < 0 || request < 0 || record->requests.policy[capability] != REQUEST_NONE)
        return false;
    record->requests.policy[capability] = (enum request)request;
    record->outcomes[capability] = result < 0 ? OUTCOME_NOT_REQUESTED : (enum outcome)result;
    return true;
}

static bool read_change(const xmlNode *node, struct record *record)
{
    int item = item_lookup(xml_attribute(node, "item"));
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
    int tier = TEXT_LOOKUP(tier_names, xml_attribute(node, "tier"));
    int source = TEXT_LOOKUP(source_names, xml_attribute(node, "source"));
    const char *version = xml_attribute(node, "version");
    bool has_list = text_equal(version, "2"), changes_ok = true;

    *record = (struct record){
        .tier = tier < 0 ? TIER_NONE : (enum tier)tier,
        .source = source < 0 ? SOURCE_LIVE : (enum source)source,
    };
    bool requests_ok =
        has_list || read_request("pebs", xml_attribute(node, "request"), NULL, record);

    FOR_EACH_CHILD(child, node) {
        int reason = reason_find(xml_attribute(child, "id"));

        if (xml_is_in(child, RECORD_NAMESPACE, "reason") && reason >= 0)
            reasons_add(&record->reasons, (enum reason_code)reason);
        if (xml_is_in(child, RECORD_NAMESPACE, "change") ||
            xml_is_in(child, RECORD_NAMESPACE, "adjustment"))
            changes_ok &= read_change(child, record);
        if (has_list && xml_is_in(child, RECORD_NAMESPACE, "request"))
            requests_ok &=
                read_request(xml_attribute(child, "name"), xml_attribute(child, "policy"),
                             xml_attribute(child, "outcome"), record);
    }

    /* Version 1 has one request, whose outcome follows from the tier. */
    if (!has_list)
        record->outcomes[CAPABILITY_PEBS] = !request_wants(record->requests.policy[CAPABILITY_PEBS])
                                                ? OUTCOME_OPTED_OUT
                                            : record->tier == TIER_PEBS ? OUTCOME_GRANTED
                                                                        : OUTCOME_DEGRADED;

    requests_ok &= requests_named(&record->requests) != 0;
    if (!requests_ok && !record->requests.policy[CAPABILITY_PEBS])
        record->requests.policy[CAPABILITY_PEBS] = REQUEST_REQUIRE;
    if (!xml_is_in(node, RECORD_NAMESPACE, "record") || !(has_list || text_equal(version, "1")))
        record->defect = "it is not a record of version 1 or 2";
    else if (!requests_ok)
        record->defect = "one of its requests is missing, unknown or repeated";
    else if (!changes_ok)
        record->defect = "one of its changes is unknown, repeated or malformed";
}

static void write_change(struct document *document, xmlNode *parent, enum item item,
                         const struct record *record)
{
    xmlNode *node = document_insert(document, parent, POSITION_LAST, "change", NULL);
    const struct change *change = &record->changes[item];
    char position[32];

    document_set_attribute(document, node, "item", item_name(item));
    document_set_attribute(document, node, "old", value_get(&change->old));
    document_set_attribute(document, node, "new", value_get(&change->new));
    if (change->position != POSITION_LAST)
        document_set_attribute(document, node, "position",
                               text_format(position, sizeof(position), "%zu", change->position));
}

static void write_requests(struct document *document, xmlNode *parent, const struct record *record)
{
    FOR_EACH_CAPABILITY(capability) {
        if (record->requests.policy[capability] == REQUEST_NONE)
            continue;

        xmlNode *node = document_insert(document, parent, POSITION_LAST, "request", NULL);
        document_set_attribute(document, node, "name", capability_names[capability]);
        document_set_attribute(document, node, "policy",
                               request_names[record->requests.policy[capability]]);
        document_set_attribute(document, node, "outcome",
                               outcome_names[record->outcomes[capability]]);
    }
}

void record_write(struct document *document, xmlNode *metadata, const struct record *record)
{
    xmlNode *node = document_insert(document, metadata, POSITION_LAST, "record", NULL);

    document_set_namespace(document, node, "pebsprobe", RECORD_NAMESPACE);
    document_set_attribute(document, node, "version", "2");
    write_requests(document, node, record);
    document_set_attribute(document, node, "tier", tier_names[record->tier]);
    document_set_attribute(document, node, "source", source_names[record->source]);

    FOR_EACH_REASON(reason, &record->reasons)
        document_set_attribute(document,
                               document_insert(document, node, POSITION_LAST, "reason", NULL), "id",
                               reason_id(reason));
    for (enum item item = 0; item < ITEM_COUNT; item++)
        if (record->changes[item].made)
            write_change(document, node, item, record);
}

static bool change_equal(const struct change *a, const struct change *b)
{
    return a->made == b->made && (!a->made || (a->position == b->position &&
                                               text_equal(value_get(&a->old), value_get(&b->old)) &&
                                               text_equal(value_get(&a->new), value_get(&b->new))));
}

bool record_equal(const struct record *a, const struct record *b)
{
    bool equal = !a->defect && !b->defect && a->tier == b->tier && a->source == b->source &&
                 a->reasons.count == b->reasons.count;

    FOR_EACH_CAPABILITY(each)
        equal &= a->requests.policy[each] == b->requests.policy[each] &&
                 a->outcomes[each] == b->outcomes[each];
    for (size_t i = 0; equal && i < a->reasons.count; i++)
        equal = a->reasons.item[i].code == b->reasons.item[i].code;
    for (size_t i = 0; equal && i < ITEM_COUNT; i++)
        equal = change_equal(&a->changes[i], &b->changes[i]);
    return equal;
}
