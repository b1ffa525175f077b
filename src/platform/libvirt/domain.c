/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/libvirt/domain.h"

#include <strings.h>

#include "base/text.h"
#include "xml/edit.h"

/* A <pebs> anywhere else is somebody's note. */
static bool is_among_settings(const xmlNode *node)
{
    for (const xmlNode *above = node->parent; above; above = above->parent)
        if (xml_is(above, "features") || xml_is(above, "cpu"))
            return true;
    return xml_is(node->parent, "domain");
}

/* The capability that NODE names in any spelling, or -1. All that starts with "pebs" is ours. */
static int find_mention(const xmlNode *node)
{
    if (strcasecmp((const char *)node->name, "feature") != 0)
        return strcasecmp((const char *)node->name, "pebs") == 0 && is_among_settings(node)
                   ? CAPABILITY_PEBS
                   : -1;

    const char *name = xml_attribute(node, "name") ?: "";
    name += strspn(name, TEXT_SPACE "+");
    FOR_EACH_CAPABILITY(capability) {
        size_t size = strlen(capability_names[capability]);

        if (strncasecmp(name, capability_names[capability], size) == 0 &&
            name[size + strspn(name + size, TEXT_SPACE)] == '\0')
            return (int)capability;
    }
    return strncasecmp(name, "pebs", 4) == 0 ? CAPABILITY_PEBS : -1;
}

/* What NODE asks for, or REQUEST_NONE if that takes guessing. */
static enum request parse_request(const struct domain *domain, const xmlNode *node,
                                  enum capability capability)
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
    if (!is_feature || !text_equal(xml_attribute(node, "name"), capability_names[capability]) ||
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

        int capability = find_mention(node);
        if (capability < 0) {
            find_request(domain, node);
            continue;
        }

        enum request request = parse_request(domain, node, (enum capability)capability);
        bool is_second = domain->features[capability] && request != REQUEST_NONE;
        if (!*domain->misspelling && (is_second || request == REQUEST_NONE))
            text_format(domain->misspelling, sizeof(domain->misspelling),
                        "%s <%s> in <%s> on line %ld", is_second ? "a second" : "the", node->name,
                        parent->name, xmlGetLineNo(node));
        domain->features[capability] = node;
        domain->requests.policy[capability] = request;
    }
}

/* libvirt has no such feature. Where nothing else opts in, it is for libvirt to say so. */
static void find_pmu_feature(struct domain *domain)
{
    if (*domain->misspelling || !domain_opted_in(domain))
        return;
    FOR_EACH_CHILD(node, xml_child(domain->node, "cpu")) {
        const char *name = xml_attribute(node, "name") ?: "";

        if (xml_is(node, "feature") && (!strcasecmp(name, "pmu") || !strcasecmp(name, "vpmu")))
            text_format(domain->misspelling, sizeof(domain->misspelling),
                        "the feature '%s' on line %ld, whose name here is 'counters'", name,
                        xmlGetLineNo(node));
    }
}

static void find_request_argument(struct domain *domain)
{
    struct requests requests = { 0 };
    struct error error;

    int index = arguments_find_requests(&domain->arguments, &requests, &error);
    if (index < 0)
        text_copy(domain->misspelling, sizeof(domain->misspelling), error.message);
    FOR_EACH_CAPABILITY(each) {
        if (requests.policy[each] == REQUEST_NONE)
            continue;
        if (domain->features[each])
            text_format(domain->misspelling, sizeof(domain->misspelling),
                        "a second %s, in " REQUEST_OPTION, capability_names[each]);
        domain->features[each] = arguments_node(&domain->arguments, (size_t)index);
        domain->requests.policy[each] = requests.policy[each];
    }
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
    arguments_read(&domain->document, domain->node, &domain->arguments);
    if (domain->document.failed)
        return error_no_memory(error);
    find_request_argument(domain);
    if (domain->arguments.effect.request && !*domain->misspelling)
        text_format(domain->misspelling, sizeof(domain->misspelling), "the argument -cpu %s",
                    domain->arguments.words[domain->arguments.effect.request]);

    domain->record_node = record_find(xml_child(domain->node, "metadata"));
    if (domain->record_node)
        record_read(domain->record_node, &domain->record);
    find_pmu_feature(domain);
    return 0;
}

void domain_clear(struct domain *domain)
{
    arguments_clear(&domain->arguments);
    document_clear(&domain->document);
}

bool domain_has_feature(const struct domain *domain)
{
    FOR_EACH(feature, domain->features)
        if (*feature)
            return true;
    return false;
}

bool domain_opted_in(const struct domain *domain)
{
    return domain_has_feature(domain) || domain->record_node;
}

bool domain_may_opt_in(const struct domain *domain)
{
    return domain_opted_in(domain) || *domain->misspelling || strcasestr(domain->flavor, "pebs");
}

xmlNode *domain_section(struct domain *domain, const char *name)
{
    static const char *const order[] = {
        "name",    "uuid",          "title", "description", "metadata", "memory", "currentMemory",
        "memtune", "memoryBacking", "vcpu",  "os",          "features", "cpu",    "clock",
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
