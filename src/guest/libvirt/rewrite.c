/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/libvirt/rewrite.h"

#include "base/text.h"
#include "xml/edit.h"

/* Where an item lives: in an attribute, else in the element's text. */
static const struct place {
    const char *section, *element, *feature, *attribute;
    bool is_element; /* the element comes and goes with the value */
} places[ITEM_COUNT] = {
    [ITEM_FEATURE_PEBS] = { "cpu", "feature", "pebs", "policy", true },
    [ITEM_MODEL_FALLBACK] = { "cpu", "model", NULL, "fallback", false },
    [ITEM_MODEL] = { "cpu", "model", NULL, NULL, true },
    [ITEM_VENDOR] = { "cpu", "vendor", NULL, NULL, true },
    [ITEM_CPU_MATCH] = { "cpu", NULL, NULL, "match", false },
    [ITEM_CPU_MODE] = { "cpu", NULL, NULL, "mode", false },
    [ITEM_CPU_MIGRATABLE] = { "cpu", NULL, NULL, "migratable", false },
    [ITEM_FEATURE_DS] = { "cpu", "feature", "ds", "policy", true },
    [ITEM_FEATURE_DTES64] = { "cpu", "feature", "dtes64", "policy", true },
    [ITEM_PMU] = { "features", "pmu", NULL, "state", true },
    [ITEM_LOCKED] = { "memoryBacking", "locked", NULL, NULL, true },
};

static xmlNode *find_item(const struct domain *domain, enum item item)
{
    const struct place *place = &places[item];
    xmlNode *section = xml_child(domain->node, place->section);

    if (place->feature)
        return xml_child_with(section, place->element, "name", place->feature);
    return place->element ? xml_grandchild(domain->node, place->section, place->element) : section;
}

static bool is_at(const xmlNode *node, const struct place *place)
{
    return place->element && xml_is(node, place->element) &&
           (!place->feature || text_equal(xml_attribute(node, "name"), place->feature));
}

/* CloudStack writes <numa> in a second <cpu>, and libvirt takes only that from there. */
static bool is_later_numa(xmlNode *section, unsigned earlier)
{
    return earlier && xml_is(section, "cpu") && xmlChildElementCount(section) == 1 &&
           xml_child(section, "numa");
}

/* libvirt reads on through a second <features> or <memoryBacking>, and so do we. */
static const xmlNode *find_second(xmlNode *root, const struct place *place)
{
    unsigned count = 0;

    FOR_EACH_CHILD(section, root) {
        if (!xml_is(section, place->section) || is_later_numa(section, count))
            continue;
        if (!place->element && ++count > 1)
            return section;
        FOR_EACH_CHILD(node, section)
            if (is_at(node, place) && ++count > 1)
                return node;
    }
    return NULL;
}

const xmlNode *domain_find_repeat(const struct domain *domain)
{
    const xmlNode *repeat = find_second(domain->node, &(struct place){ .section = "metadata" });

    for (enum item item = 0; !repeat && item < ITEM_COUNT; item++)
        repeat = find_second(domain->node, &places[item]);
    return repeat;
}

/* An element that is there with nothing to say has the value "". */
static bool read_item(const struct domain *domain, enum item item, struct value *value)
{
    const struct place *place = &places[item];
    const xmlNode *node = find_item(domain, item);

    if (place->attribute) {
        const char *text = xml_attribute(node, place->attribute);

        return value_set(value, !text && node && place->is_element ? "" : text);
    }
    value->present = node != NULL;
    return xml_text(node, value->text, sizeof(value->text));
}

static bool item_is(const struct domain *domain, enum item item, const char *text)
{
    struct value value;

    return read_item(domain, item, &value) && text_equal(value_get(&value), text);
}

static void write_item(struct domain *domain, enum item item, const char *text, size_t position)
{
    struct document *document = &domain->document;
    const struct place *place = &places[item];
    xmlNode *node = find_item(domain, item);

    if (!place->is_element) {
        document_set_attribute(document, node, place->attribute, text);
        return;
    }

    xmlNode *section = node ? node->parent : NULL;
    document_remove(document, node);
    if (!text) {
        /* libvirt has a default for a missing <cpu>, but the request goes back into this one. */
        if (!xml_is(section, "cpu"))
            document_prune(document, section);
        return;
    }

    node = document_insert(document, domain_section(domain, place->section), position,
                           place->element, !place->attribute && *text ? text : NULL);
    if (place->attribute && *text)
        document_set_attribute(document, node, place->attribute, text);
    if (place->feature)
        document_set_attribute(document, node, "name", place->feature);
}

static bool undo_changes(struct domain *domain)
{
    const struct change *changes = domain->record.changes;
    const struct change *mode = &changes[ITEM_CPU_MODE];
    bool mode_is_ours = mode->made && item_is(domain, ITEM_CPU_MODE, value_get(&mode->new));
    const struct change *migratable = &changes[ITEM_CPU_MIGRATABLE];
    bool migratable_edited =
        migratable->made && !item_is(domain, ITEM_CPU_MIGRATABLE, value_get(&migratable->new));
    bool intact = true;

    /* Backwards, so that each position means what it did when it was recorded. */
    for (enum item item = ITEM_COUNT - 1; item > ITEM_FEATURE_PEBS; item--) {
        const struct change *change = &changes[item];
        bool goes_with_mode = item < ITEM_CPU_MODE;

        if (!change->made)
            continue;
        if (item_is(domain, item, value_get(&change->new)) && (mode_is_ours || !goes_with_mode))
            write_item(domain, item, value_get(&change->old), change->position);
        else
            intact = false;
    }

    /* libvirt allows this attribute only with the mode that has just gone. */
    if (mode_is_ours && migratable_edited)
        write_item(domain, ITEM_CPU_MIGRATABLE, NULL, POSITION_LAST);
    return intact;
}

bool domain_restore_request(struct domain *domain)
{
    struct document *document = &domain->document;
    const struct change *removal = &domain->record.changes[ITEM_FEATURE_PEBS];
    bool intact = false;

    if (domain->record_node) {
        xmlNode *metadata = domain->record_node->parent;

        intact = !domain->record.defect && undo_changes(domain) && !domain->feature;
        for (xmlNode *record; (record = record_find(metadata));)
            document_remove(document, record);
        document_prune(document, metadata);
        domain->record_node = NULL;
    }

    if (!domain->feature) {
        bool implied =
            domain->record.request == REQUEST_REQUIRE && text_equal(value_get(&removal->old), "");

        domain->request = domain->record.request;
        write_item(domain, ITEM_FEATURE_PEBS, implied ? "" : request_names[domain->request],
                   removal->made ? removal->position : POSITION_LAST);
    } else if (!xml_is(domain->feature->parent, "cpu")) {
        xmlNode *section = domain->feature->parent;

        document_remove(document, domain->feature);
        if (section != domain->node)
            document_prune(document, section);
        write_item(domain, ITEM_FEATURE_PEBS, request_names[domain->request], POSITION_LAST);
    }
    domain->feature = find_item(domain, ITEM_FEATURE_PEBS);
    return intact;
}

static bool change_item(struct domain *domain, struct record *record, enum item item,
                        const char *text)
{
    struct change *change = &record->changes[item];

    if (item_is(domain, item, text))
        return true;
    if (!read_item(domain, item, &change->old))
        return false;

    change->made = true;
    change->position =
        !text && places[item].is_element ? xml_position(find_item(domain, item)) : POSITION_LAST;
    value_set(&change->new, text);
    write_item(domain, item, text, POSITION_LAST);
    return true;
}

int domain_apply(struct domain *domain, const struct plan *plan, struct record *record)
{
    const struct {
        bool wanted;
        const char *text;
    } steps[ITEM_COUNT] = {
        [ITEM_FEATURE_PEBS] = { true, NULL },
        [ITEM_MODEL_FALLBACK] = { plan->passthrough, NULL },
        [ITEM_MODEL] = { plan->passthrough, NULL },
        [ITEM_VENDOR] = { plan->passthrough, NULL },
        /* libvirt drops this attribute, which loses nothing if it has the default. */
        [ITEM_CPU_MATCH] = { plan->passthrough && !item_is(domain, ITEM_CPU_MATCH, "exact"), NULL },
        [ITEM_CPU_MODE] = { plan->passthrough, "host-passthrough" },
        [ITEM_CPU_MIGRATABLE] = { plan->migratable != STATE_UNKNOWN,
                                  plan->migratable == STATE_YES ? "on" : "off" },
        [ITEM_FEATURE_DS] = { plan->hide_ds, "disable" },
        [ITEM_FEATURE_DTES64] = { plan->hide_dtes64, "disable" },
        [ITEM_PMU] = { plan->enable_pmu, "on" },
        [ITEM_LOCKED] = { plan->lock, "" },
    };

    domain->feature = NULL;
    for (enum item item = 0; item < ITEM_COUNT; item++)
        if (steps[item].wanted && !change_item(domain, record, item, steps[item].text))
            return -EINVAL;
    record_write(&domain->document, domain_section(domain, "metadata"), record);
    return 0;
}
