/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/libvirt/domain.h"

#include <strings.h>

#include "base/text.h"
#include "guest/qemu-arguments.h"
#include "xml/edit.h"

#define QEMU_NAMESPACE "http://libvirt.org/schemas/domain/qemu/1.0"

/* A <pebs> anywhere else is somebody's note. */
static bool is_among_settings(const xmlNode *node)
{
    for (const xmlNode *above = node->parent; above; above = above->parent)
        if (xml_is(above, "features") || xml_is(above, "cpu"))
            return true;
    return xml_is(node->parent, "domain");
}

static bool mentions_pebs(const xmlNode *node)
{
    bool is_feature = strcasecmp((const char *)node->name, "feature") == 0;
    const char *name = is_feature ? xml_attribute(node, "name") : (const char *)node->name;

    if (!name)
        return false;
    name += strspn(name, TEXT_SPACE "+");
    return strncasecmp(name, "pebs", 4) == 0 && name[4 + strspn(name + 4, TEXT_SPACE)] == '\0' &&
           (is_feature || is_among_settings(node));
}

/* What NODE asks for, or REQUEST_NONE if that takes guessing. */
static enum request parse_request(const struct domain *domain, const xmlNode *node)
{
    const xmlNode *parent = node->parent;
    bool in_features = xml_is(parent, "features") && parent->parent == domain->node;
    bool is_feature = xml_is(node, "feature");
    const char *value = xml_attribute(node, is_feature ? "policy" : "state");
    int attributes = 0;

    /* A mistyped attribute would otherwise turn into "require". */
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        attributes++;
    if (attributes != is_feature + (value != NULL))
        return REQUEST_NONE;

    if (xml_is(node, "pebs") && in_features) {
        if (!value || text_equal(value, "on"))
            return REQUEST_REQUIRE;
        return text_equal(value, "off") ? REQUEST_DISABLE : REQUEST_NONE;
    }
    if (!is_feature || !text_equal(xml_attribute(node, "name"), "pebs") ||
        !(in_features || parent == domain->node || parent == xml_child(domain->node, "cpu")))
        return REQUEST_NONE;

    int request = value ? TEXT_LOOKUP(request_names, value) : REQUEST_REQUIRE;
    return request < 0 ? REQUEST_NONE : (enum request)request;
}

/* NOLINTNEXTLINE(misc-no-recursion): libxml2 limits the depth */
static void find_request(struct domain *domain, xmlNode *parent)
{
    FOR_EACH_CHILD(node, parent) {
        if (node->ns || xml_is(node, "metadata"))
            continue;
        if (!mentions_pebs(node)) {
            find_request(domain, node);
            continue;
        }

        enum request request = parse_request(domain, node);
        if (!*domain->misspelling && (domain->feature || request == REQUEST_NONE))
            text_format(domain->misspelling, sizeof(domain->misspelling),
                        "%s <%s> in <%s> on line %ld", domain->feature ? "a second" : "the",
                        node->name, parent->name, xmlGetLineNo(node));
        domain->feature = node;
        domain->request = request;
    }
}

/* Returns how many there are. WORDS may be NULL. */
static size_t collect_arguments(xmlNode *root, const char **words)
{
    size_t count = 0;

    FOR_EACH_CHILD(section, root)
        FOR_EACH_CHILD(node, xml_is_in(section, QEMU_NAMESPACE, "commandline") ? section : NULL) {
            const char *value = xml_attribute(node, "value");

            if (!value || !xml_is_in(node, QEMU_NAMESPACE, "arg"))
                continue;
            if (words)
                words[count] = value;
            count++;
        }
    return count;
}

static int read_arguments(struct domain *domain)
{
    size_t count = collect_arguments(domain->node, NULL);
    struct qemu_arguments arguments;

    if (count == 0)
        return 0;
    domain->qemu_arguments = calloc(count + 1, sizeof(*domain->qemu_arguments));
    if (!domain->qemu_arguments)
        return -ENOMEM;
    collect_arguments(domain->node, domain->qemu_arguments);

    qemu_arguments_read(domain->qemu_arguments, 0, &arguments, &(struct guest){ 0 });
    if (arguments.request && !*domain->misspelling)
        text_format(domain->misspelling, sizeof(domain->misspelling), "the argument -cpu %s",
                    domain->qemu_arguments[arguments.request]);
    return 0;
}

/* Nova's namespace ends in a version. */
static void read_flavor(struct domain *domain)
{
    FOR_EACH_CHILD(instance, xml_child(domain->node, "metadata")) {
        const char *uri = instance->ns ? (const char *)instance->ns->href : NULL;

        if (!uri || !text_after(uri, "http://openstack.org/xmlns/libvirt/nova/"))
            continue;
        FOR_EACH_CHILD(node, instance)
            if (xml_is_in(node, uri, "flavor") && xml_attribute(node, "name"))
                text_copy(domain->flavor, sizeof(domain->flavor), xml_attribute(node, "name"));
    }
}

int domain_parse(const char *name, const struct buffer *input, struct domain *domain,
                 struct error *error)
{
    int r = document_parse(name, input, &domain->document, error);
    if (r < 0)
        return r;

    /* Support bundles hold libvirt's status files, which wrap the domain. */
    xmlNode *root = domain->document.root;
    domain->node = xml_is(root, "domstatus") ? xml_child(root, "domain") : root;
    if (!xml_is(domain->node, "domain"))
        return error_set(error, -EINVAL, "%s: not a libvirt domain: the root element is <%s>%s",
                         name, root->name, root->ns ? " in a namespace" : "");

    xml_text(xml_child(domain->node, "name"), domain->name, sizeof(domain->name));
    xml_text(xml_child(domain->node, "uuid"), domain->uuid, sizeof(domain->uuid));
    read_flavor(domain);
    find_request(domain, root);
    if (read_arguments(domain) < 0)
        return error_no_memory(error);

    domain->record_node = record_find(xml_child(domain->node, "metadata"));
    if (domain->record_node)
        record_read(domain->record_node, &domain->record);
    return 0;
}

void domain_clear(struct domain *domain)
{
    free(TAKE(domain->qemu_arguments));
    document_clear(&domain->document);
}

bool domain_opted_in(const struct domain *domain)
{
    return domain->feature || domain->record_node;
}

bool domain_may_opt_in(const struct domain *domain)
{
    return domain_opted_in(domain) || *domain->misspelling || strcasestr(domain->flavor, "pebs");
}

xmlNode *domain_section(struct domain *domain, const char *name)
{
    static const char *const order[] = {
        "name",    "uuid",          "title", "description", "metadata", "memory", "currentMemory",
        "memtune", "memoryBacking", "vcpu",  "os",          "features", "cpu",
    };
    xmlNode *section = xml_child(domain->node, name);
    if (section)
        return section;

    xmlNode *previous = NULL;
    for (int i = TEXT_LOOKUP(order, name) - 1; i >= 0 && !previous; i--)
        previous = xml_child(domain->node, order[i]);
    return document_insert(&domain->document, domain->node,
                           previous ? xml_position(previous) + 1 : POSITION_LAST, name, NULL);
}
