/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/policy-file.h"

#include "base/file.h"
#include "base/text.h"
#include "config.h"
#include "xml/document.h"

struct choice {
    const char *attribute;
    const char *const *values; /* the first is the default */
    size_t count;
};

#define TWO_WAYS(attribute, first, second)                   \
    {                                                        \
        attribute, (const char *const[]){ first, second }, 2 \
    }

static const struct choice class_choice = { "host-class", host_class_names, CLASS_COUNT };
static const struct choice setting_choices[SETTING_COUNT] = {
    [SETTING_DEGRADE] = TWO_WAYS("unmet", "refuse", "degrade"),
    [SETTING_LOWEST_TIER] = { "lowest-tier", tier_names, TIER_COUNT },
    [SETTING_ALLOW_LEAKS] = TWO_WAYS("leaks", "deny", "allow"),
    [SETTING_REQUIRE_LOCK] = TWO_WAYS("lock", "add", "require"),
    [SETTING_STOCK_QEMU] = TWO_WAYS("qemu", "pebsprobe", "stock"),
    [SETTING_REQUEST] = { "request", (const char *const[]){ "none", "require", "optional" }, 3 },
};

#define mistake(path, node, error, format, ...) \
    error_set(error, -EINVAL, "%s:%ld: " format, path, xmlGetLineNo(node), ##__VA_ARGS__)

static int read_choice(const char *path, const xmlNode *node, const struct choice *choice, int *ret,
                       struct error *error)
{
    const char *text = xml_attribute(node, choice->attribute);

    *ret = text_lookup(choice->values, choice->count, text);
    if (!text || *ret >= 0)
        return 0;

    AUTO_BUFFER list = { 0 };
    for (size_t i = 0; i < choice->count; i++)
        buffer_printf(&list, "%s%s",
                      i == 0                  ? ""
                      : i + 1 < choice->count ? ", "
                                              : " or ",
                      choice->values[i]);
    return mistake(path, node, error, "%s must be %s, not '%s'", choice->attribute,
                   buffer_text(&list), text);
}

static bool has_attribute(const xmlNode *node, const char *name)
{
    if (!xml_is(node, "rule"))
        return text_equal(name, xml_is(node, "policy") ? "version" : "capture");
    FOR_EACH(choice, setting_choices)
        if (text_equal(name, choice->attribute))
            return true;
    /* Version 1 of the format has "saving", which no longer has an effect. */
    return text_equal(name, class_choice.attribute) || text_equal(name, "domain") ||
           text_equal(name, "flavor") || text_equal(name, "features") ||
           text_equal(name, "lock-limit") || text_equal(name, "saving") ||
           TEXT_LOOKUP(capability_names, name) >= 0;
}

/* What policy.rng forbids. libxml2's validator takes quadratic time, and rarely names the mistake.
 */
static int check_shape(const char *path, const xmlNode *node, struct error *error)
{
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        if (attribute->ns || !has_attribute(node, (const char *)attribute->name))
            return mistake(path, node, error, "<%s> has no attribute '%s'; see pebsprobe-policy(5)",
                           node->name, attribute->name);

    for (const xmlNode *child = node->children; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE && !xml_is(node, "policy"))
            return mistake(path, child, error, "<%s> takes no <%s>", node->name, child->name);
        if ((child->type == XML_TEXT_NODE || child->type == XML_CDATA_SECTION_NODE) &&
            !xmlIsBlankNode(child))
            return mistake(path, child, error, "<%s> takes no text", node->name);
    }
    return 0;
}

static int read_features(const char *path, const xmlNode *node, struct rule *rule,
                         struct error *error)
{
    const char *list = xml_attribute(node, "features");

    if (!list) {
        /* request='none' takes back whatever earlier rules have asked for. */
        rule->features = rule->value[SETTING_REQUEST] == 0 ? ~0U : capability_bit(CAPABILITY_PEBS);
        return 0;
    }
    for (size_t size; *(list += strspn(list, TEXT_SPACE)); list += size) {
        char name[64];

        size = strcspn(list, TEXT_SPACE);
        int capability =
            TEXT_LOOKUP(capability_names, text_format(name, sizeof(name), "%.*s", (int)size, list));
        if (capability < 0)
            return mistake(path, node, error,
                           "'%s' is no capability; 'pebsprobe --help' lists them", name);
        rule->features |= capability_bit((enum capability)capability);
    }
    if (!rule->features || rule->value[SETTING_REQUEST] < 0)
        return mistake(
            path, node, error,
            "write features with request, as in request='require' features='pebs-mem lbr'");
    return 0;
}

static int read_permissions(const char *path, const xmlNode *node, struct rule *rule,
                            struct error *error)
{
    FOR_EACH_CAPABILITY(capability) {
        const struct choice choice = TWO_WAYS(capability_names[capability], "allow", "deny");
        int denied;

        int r = read_choice(path, node, &choice, &denied, error);
        if (r < 0)
            return r;
        if (denied >= 0)
            *(denied ? &rule->denied : &rule->allowed) |= capability_bit(capability);
    }
    return 0;
}

static int read_pattern(const char *path, const xmlNode *node, const char *attribute, char **ret,
                        struct error *error)
{
    const char *pattern = xml_attribute(node, attribute);

    if (pattern && !*pattern)
        return mistake(path, node, error, "the %s pattern is empty", attribute);
    return pattern && !(*ret = strdup(pattern)) ? error_no_memory(error) : 0;
}

static int read_lock_limit(const char *path, const xmlNode *node, struct rule *rule,
                           struct error *error)
{
    static const char *const units[] = { "M", "MiB", "G", "GiB", "T", "TiB" };
    const char *text = xml_attribute(node, "lock-limit");
    uint64_t number;

    if (!text)
        return 0;

    const char *rest = text_read_number(text, 10, &number);
    int unit = rest ? TEXT_LOOKUP(units, rest + strspn(rest, " ")) : -1;
    if (unit < 0 || !number ||
        __builtin_mul_overflow(number, MIB << 10 * (unit / 2), &rule->lock_limit))
        return mistake(path, node, error,
                       "lock-limit must be a whole number above 0 of MiB, GiB or TiB, not '%s'",
                       text);
    return 0;
}

static int read_rule(const char *path, const xmlNode *node, struct rule *rule, struct error *error)
{
    int r = read_choice(path, node, &class_choice, &rule->host_class, error);
    for (size_t setting = 0; r == 0 && setting < SETTING_COUNT; setting++)
        r = read_choice(path, node, &setting_choices[setting], &rule->value[setting], error);
    if (r == 0)
        r = read_permissions(path, node, rule, error);
    if (r == 0)
        r = read_pattern(path, node, "domain", &rule->domain, error);
    if (r == 0)
        r = read_pattern(path, node, "flavor", &rule->flavor, error);
    if (r == 0)
        r = read_features(path, node, rule, error);
    if (r == 0)
        r = read_lock_limit(path, node, rule, error);

    if (r == 0 && rule->value[SETTING_REQUEST] > 0 && !rule->domain &&
        !(rule->flavor && strcasestr(rule->flavor, "pebs")))
        return mistake(path, node, error,
                       "request needs a domain pattern, or a flavor pattern with 'pebs' in it");
    return r;
}

static int read_dry_run(const char *path, const xmlNode *node, struct policy *policy,
                        struct error *error)
{
    const char *capture = xml_attribute(node, "capture");
    const char *slash = strrchr(path, '/');
    AUTO_BUFFER full = { 0 };

    if (policy->capture || !capture || !*capture)
        return mistake(path, node, error, "write <dry-run capture='FILE'/>, once");

    if (*capture != '/')
        buffer_append(&full, slash ? path : "./", slash ? (size_t)(slash + 1 - path) : 2);
    buffer_puts(&full, capture);
    if (full.failed)
        return error_no_memory(error);
    policy->capture = TAKE(full.data);
    return 0;
}

static int read_elements(const char *path, xmlNode *root, struct policy *policy,
                         struct error *error)
{
    if (!xml_is(root, "policy"))
        return mistake(path, root, error, "the root element must be <policy>, in no namespace");
    if (!text_equal(xml_attribute(root, "version"), "1"))
        return mistake(path, root, error, "this pebsprobe reads only <policy version='1'>");

    policy->rules = calloc(xmlChildElementCount(root) + 1, sizeof(*policy->rules));
    if (!policy->rules)
        return error_no_memory(error);

    FOR_EACH_CHILD(node, root) {
        int r;

        if (xml_is(node, "rule"))
            r = read_rule(path, node, &policy->rules[policy->rule_count++], error);
        else if (xml_is(node, "dry-run"))
            r = read_dry_run(path, node, policy, error);
        else
            r = mistake(path, node, error, "expected <rule> or <dry-run>, not <%s>", node->name);
        if (r == 0)
            r = check_shape(path, node, error);
        if (r < 0)
            return r;
    }
    return check_shape(path, root, error);
}

int policy_parse(const char *path, const struct buffer *input, struct policy *policy)
{
    CLEANUP(document_clear) struct document document = { 0 };
    struct error error;

    int r = document_parse(path, input, &document, &error);
    if (r == 0)
        r = read_elements(path, document.root, policy, &error);
    return r < 0 ? policy_mark_broken(policy, r, &error) : 0;
}

int policy_load(const char *path, struct policy *policy)
{
    AUTO_BUFFER input = { 0 };
    struct error error;
    char target;

    int r = path ? 0 : file_require_regular(POLICY_PATH, &error);
    if (r == 0)
        r = file_read(path ? path : POLICY_PATH, &input, &error);
    /* A dangling link is a policy that has gone missing, not the wish to have none. */
    if (r == -ENOENT && !path && readlink(POLICY_PATH, &target, 1) < 0)
        return 0;
    if (r < 0)
        return policy_mark_broken(policy, r, &error);
    return policy_parse(path ? path : POLICY_PATH, &input, policy);
}

bool policy_may_concern(const char *path, const struct domain *domain)
{
    CLEANUP(policy_clear) struct policy policy = { 0 };

    return domain_may_opt_in(domain) ||
           (policy_load(path, &policy) == 0 && policy_asks_by_name(&policy, domain->name));
}
