/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/libvirt/item.h"

#include "base/text.h"
#include "platform/libvirt/domain.h"
#include "xml/edit.h"

#define FEATURE(name)                                           \
    {                                                           \
        "feature-" name, "cpu", "feature", name, "policy", true \
    }

/* Where an item lives: in an attribute, else in the element's text. With no section, in an
 * argument. */
static const struct place {
    const char *name, *section, *element, *feature, *attribute;
    bool is_element;             /* the element comes and goes with the value */
    bool may_repeat;             /* libvirt takes the first, and so do we */
    const char *option, *prefix; /* an option that we add, and its value up to the "=" */
} places[ITEM_COUNT] = {
#define CAPABILITY(code, name, property, needs) FEATURE(name),
#include "model/capabilities.inc"
    [ITEM_MODEL_FALLBACK] = { "model-fallback", "cpu", "model", NULL, "fallback", false },
    [ITEM_MODEL] = { "model", "cpu", "model", NULL, NULL, true },
    [ITEM_VENDOR] = { "vendor", "cpu", "vendor", NULL, NULL, true },
    [ITEM_CPU_MATCH] = { "cpu-match", "cpu", NULL, NULL, "match", false },
    [ITEM_CPU_MODE] = { "cpu-mode", "cpu", NULL, NULL, "mode", false },
    [ITEM_CPU_MIGRATABLE] = { "cpu-migratable", "cpu", NULL, NULL, "migratable", false },
    [ITEM_FEATURE_DS] = FEATURE("ds"),
    [ITEM_FEATURE_DTES64] = FEATURE("dtes64"),
    [ITEM_PMU] = { "pmu", "features", "pmu", NULL, "state", true },
    [ITEM_LOCKED] = { "locked", "memoryBacking", "locked", NULL, NULL, true },
    [ITEM_FEATURE_HLE] = FEATURE("hle"),
    [ITEM_FEATURE_RTM] = FEATURE("rtm"),
    [ITEM_FREE_PAGE_REPORTING] = { "free-page-reporting", "devices", "memballoon", NULL,
                                   "freePageReporting", false },
    [ITEM_CPU_ARGUMENT] = { "cpu-argument" },
    [ITEM_OVERCOMMIT_ARGUMENT] = { "overcommit-argument" },
    [ITEM_FEATURE_INTEL_PT] = FEATURE("intel-pt"),
    /* "cpu" is the parent of both x86 types. */
    [ITEM_LBR_FORMAT] = { "lbr-format", .option = "-global", .prefix = "cpu.lbr-fmt=" },
    [ITEM_FEATURE_PDCM] = FEATURE("pdcm"),
    [ITEM_EMULATOR] = { "emulator", "devices", "emulator", NULL, NULL, true, .may_repeat = true },
    [ITEM_PEBS_PROPERTY] = { "pebs-property", .option = "-global", .prefix = "x86_64-cpu.pebs=" },
    [ITEM_LOCK_ARGUMENT] = { "lock-argument", .option = "-overcommit", .prefix = "mem-lock=" },
    [ITEM_KVMCLOCK] = { "kvmclock", "clock", "timer", "kvmclock", "present", true,
                        .may_repeat = true },
    [ITEM_CLOCK_OFFSET] = { "clock-offset", "clock", NULL, NULL, "offset", false,
                            .may_repeat = true },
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

const char *item_name(enum item item)
{
    return places[item].name;
}

int item_lookup(const char *name)
{
    for (int item = 0; item < ITEM_COUNT; item++)
        if (text_equal(places[item].name, name))
            return item;
    return -1;
}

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

const xmlNode *item_find_repeat(const struct domain *domain)
{
    const xmlNode *repeat = find_second(domain->node, &(struct place){ .section = "metadata" });

    for (enum item item = 0; !repeat && item < ITEM_COUNT; item++)
        if (places[item].section && !places[item].may_repeat)
            repeat = find_second(domain->node, &places[item]);
    return repeat;
}

xmlNode *item_element(const struct domain *domain, enum item item)
{
    return places[item].is_element ? find_item(domain, item) : NULL;
}

static const char *read_argument(const struct arguments *arguments, enum item item)
{
    size_t index = item == ITEM_CPU_ARGUMENT ? arguments->effect.cpu : arguments->effect.overcommit;
    size_t suffix = strlen(CPU_ARGUMENT_SUFFIX);

    if (places[item].option)
        return arguments_find_option(arguments, places[item].option, places[item].prefix);
    if (!index)
        return NULL;

    const char *word = arguments->words[index];
    if (item == ITEM_OVERCOMMIT_ARGUMENT)
        return text_after(word, OVERCOMMIT_ARGUMENT_PREFIX) ? OVERCOMMIT_ARGUMENT_PREFIX : NULL;
    return strlen(word) > suffix && text_equal(word + strlen(word) - suffix, CPU_ARGUMENT_SUFFIX)
               ? CPU_ARGUMENT_SUFFIX
               : NULL;
}

static void write_argument(struct domain *domain, enum item item, const char *text)
{
    struct arguments *arguments = &domain->arguments;
    size_t index = item == ITEM_CPU_ARGUMENT ? arguments->effect.cpu : arguments->effect.overcommit;
    const char *old = read_argument(arguments, item) ?: "";
    AUTO_BUFFER word = { 0 };

    if (places[item].option) {
        arguments_set_option(arguments, places[item].option, places[item].prefix, text);
        return;
    }
    if (!index)
        return;

    const char *whole = arguments->words[index];
    if (item == ITEM_OVERCOMMIT_ARGUMENT)
        buffer_printf(&word, "%s%s", text ? text : "", whole + strlen(old));
    else
        buffer_printf(&word, "%.*s%s", (int)(strlen(whole) - strlen(old)), whole, text ? text : "");
    domain->document.failed |= word.failed;
    arguments_replace(arguments, index, buffer_text(&word));
}

bool item_read(const struct domain *domain, enum item item, struct value *value)
{
    const struct place *place = &places[item];

    if (!place->section)
        return value_set(value, read_argument(&domain->arguments, item));

    const xmlNode *node = find_item(domain, item);
    if (place->attribute) {
        const char *text = xml_attribute(node, place->attribute);

        return value_set(value, !text && node && place->is_element ? "" : text);
    }
    value->present = node != NULL;
    return xml_text(node, value->text, sizeof(value->text));
}

bool item_is(const struct domain *domain, enum item item, const char *text)
{
    struct value value;

    return item_read(domain, item, &value) && text_equal(value_get(&value), text);
}

void item_write(struct domain *domain, enum item item, const char *text, size_t position)
{
    struct document *document = &domain->document;
    const struct place *place = &places[item];

    if (!place->section) {
        write_argument(domain, item, text);
        return;
    }

    xmlNode *node = find_item(domain, item);
    if (!place->is_element) {
        document_set_attribute(document, node, place->attribute, text);
        return;
    }

    xmlNode *section = node ? node->parent : NULL;
    if (node && position == POSITION_LAST)
        position = xml_position(node);
    document_remove(document, node);
    if (!text) {
        /* libvirt has a default for a missing <cpu>, but the request goes back into this one. */
        if (section && !xml_is(section, "cpu") && !section->properties)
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
