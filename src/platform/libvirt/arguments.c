/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/libvirt/arguments.h"

#include <strings.h>

#include "base/text.h"
#include "xml/edit.h"

#define QEMU_NAMESPACE "http://libvirt.org/schemas/domain/qemu/1.0"

static bool is_argument(const xmlNode *node)
{
    return xml_is_in(node, QEMU_NAMESPACE, "arg") && xml_attribute(node, "value");
}

static xmlNode *section_from(xmlNode *node)
{
    while (node && !xml_is_in(node, QEMU_NAMESPACE, "commandline"))
        node = xmlNextElementSibling(node);
    return node;
}

/* The argument after PREVIOUS, or with NULL the first. libvirt reads on through a second section.
 */
static xmlNode *next_argument(xmlNode *domain, xmlNode *previous)
{
    xmlNode *section = previous ? previous->parent : section_from(xmlFirstElementChild(domain));
    xmlNode *node = previous ? xmlNextElementSibling(previous) : xmlFirstElementChild(section);

    while (section && !is_argument(node)) {
        if (node) {
            node = xmlNextElementSibling(node);
        } else {
            section = section_from(xmlNextElementSibling(section));
            node = xmlFirstElementChild(section);
        }
    }
    return node;
}

#define FOR_EACH_ARGUMENT(node, domain) \
    for (xmlNode *node = next_argument(domain, NULL); node; node = next_argument(domain, node))

void arguments_read(struct document *document, xmlNode *domain, struct arguments *arguments)
{
    size_t count = 0;

    arguments_clear(arguments);
    *arguments = (struct arguments){ document, domain };
    FOR_EACH_ARGUMENT(node, domain)
        count++;
    if (count == 0)
        return;

    arguments->words = calloc(count + 1, sizeof(*arguments->words));
    if (!arguments->words) {
        document->failed = true;
        return;
    }
    count = 0;
    FOR_EACH_ARGUMENT(node, domain)
        arguments->words[count++] = xml_attribute(node, "value");
    qemu_arguments_read(arguments->words, 0, &arguments->effect, &(struct guest){ 0 });
}

void arguments_clear(struct arguments *arguments)
{
    free(TAKE(arguments->words));
}

xmlNode *arguments_node(const struct arguments *arguments, size_t index)
{
    FOR_EACH_ARGUMENT(node, arguments->domain)
        if (index-- == 0)
            return node;
    return NULL;
}

void arguments_replace(struct arguments *arguments, size_t index, const char *word)
{
    document_set_attribute(arguments->document, arguments_node(arguments, index), "value", word);
    arguments_read(arguments->document, arguments->domain, arguments);
}

/* The index of its value, or 0. */
static size_t find_option(const struct arguments *arguments, const char *option, const char *prefix)
{
    size_t found = 0;

    for (size_t i = 1; arguments->words && arguments->words[i]; i++)
        if (text_equal(arguments->words[i - 1], option) && text_after(arguments->words[i], prefix))
            found = i;
    return found;
}

const char *arguments_find_option(const struct arguments *arguments, const char *option,
                                  const char *prefix)
{
    size_t index = find_option(arguments, option, prefix);

    return index ? arguments->words[index] + strlen(prefix) : NULL;
}

static void remove_argument(struct arguments *arguments, size_t index)
{
    xmlNode *node = arguments_node(arguments, index), *section = node ? node->parent : NULL;

    document_remove(arguments->document, node);
    document_prune(arguments->document, section);
}

static void append_argument(struct arguments *arguments, const char *word)
{
    struct document *document = arguments->document;
    xmlNode *last = NULL;

    FOR_EACH_ARGUMENT(node, arguments->domain)
        last = node;

    xmlNode *section = last ? last->parent : section_from(xmlFirstElementChild(arguments->domain));
    if (!section) {
        section = document_insert(document, arguments->domain, POSITION_LAST, "commandline", NULL);
        document_set_namespace(document, section, "qemu", QEMU_NAMESPACE);
    }
    document_set_attribute(
        document,
        document_insert(document, section, last ? xml_position(last) + 1 : 0, "arg", NULL), "value",
        word);
}

void arguments_set_option(struct arguments *arguments, const char *option, const char *prefix,
                          const char *value)
{
    size_t index = find_option(arguments, option, prefix);
    char word[128];

    if (index) {
        remove_argument(arguments, index);
        remove_argument(arguments, index - 1);
    }
    if (value) {
        append_argument(arguments, option);
        append_argument(arguments, text_format(word, sizeof(word), "%s%s", prefix, value));
    }
    arguments_read(arguments->document, arguments->domain, arguments);
}

int arguments_find_requests(const struct arguments *arguments, struct requests *requests,
                            struct error *error)
{
    const char *const *words = arguments->words;
    size_t found = 0;

    for (size_t i = 0; words && words[i]; i++) {
        const char *name = words[i] + strspn(words[i], "-");

        if (name == words[i] || strncasecmp(name, "pebsprobe", strlen("pebsprobe")) != 0)
            continue;
        if (found || !text_equal(words[i], REQUEST_OPTION))
            return error_set(error, -EINVAL, "%s argument %s", found ? "a second" : "the",
                             words[i]);
        found = i + 1;
    }
    if (!found)
        return 0;
    return requests_parse(REQUEST_OPTION, words[found] ?: "", requests, error) ?: (int)found;
}
