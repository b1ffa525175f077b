/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/capture.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/text.h"
#include "host/failures.h"

#define CAPTURE_SCHEMA 1
#define CAPTURE_DEPTH_MAX 16
/* json-c can need hundreds of bytes of memory for each that it reads. */
#define CAPTURE_SIZE_MAX (128 * 1024UL)

static const char *format_value(enum fact_type type, const struct fact *fact, char out[static 64])
{
    switch (type) {
    case FACT_TYPE_NUMBER:
        return text_format(out, 64, "0x%" PRIx64, fact->number);
    case FACT_TYPE_LEAF:
        return text_format(out, 64, "0x%08x 0x%08x 0x%08x 0x%08x", fact->leaf[EAX], fact->leaf[EBX],
                           fact->leaf[ECX], fact->leaf[EDX]);
    case FACT_TYPE_TEXT:
        break;
    }
    return fact->text;
}

void capture_add(struct json_builder *json, json_object *root, const struct facts *facts)
{
    json_add_number(json, root, "schema", CAPTURE_SCHEMA);
    /* Facts that came from a dump are still predicted from, wherever they are replayed. */
    json_add_string(json, root, "kind", facts->source == SOURCE_DUMP ? "dump" : "capture");
    json_add_string(json, root, "origin", origin_names[facts->origin]);

    json_object *values = json_add_object(json, root, "facts");
    json_object *unread = json_add_object(json, root, "unread");
    for (enum fact_id id = 0; id < FACT_COUNT; id++) {
        const struct fact_definition *definition = &fact_definitions[id];
        const struct fact *fact = &facts->item[id];
        char text[64];

        if (fact->read)
            json_add_string(json, values, definition->name,
                            format_value(definition->type, fact, text));
        else
            json_add_string(json, unread, definition->name, fact->text);
    }
    failures_add(json, root, facts);
}

int capture_write(const struct facts *facts, struct buffer *out)
{
    struct json_builder json = json_begin(CAPTURE_SCHEMA);

    capture_add(&json, json.root, facts);
    return json_finish(&json, out);
}

static const char *read_number(const char *text, uint64_t *ret)
{
    const char *hex = text_after(text, "0x");

    return hex ? text_read_number(hex, 16, ret) : text_read_number(text, 10, ret);
}

static bool parse_value(struct facts *facts, enum fact_id id, const char *text)
{
    uint64_t number = 0;
    uint32_t leaf[4];

    switch (fact_definitions[id].type) {
    case FACT_TYPE_TEXT:
        facts_set_text(facts, id, text);
        return true;
    case FACT_TYPE_NUMBER:
        text = read_number(text, &number);
        facts_set_number(facts, id, number);
        break;
    case FACT_TYPE_LEAF:
        FOR_EACH(reg, leaf) {
            text = read_number(text + strspn(text, " "), &number);
            if (!text || number > UINT32_MAX)
                return false;
            *reg = (uint32_t)number;
        }
        facts_set_leaf(facts, id, leaf);
        break;
    }
    return text && *text == '\0';
}

static const char *string_of(json_object *value)
{
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static int read_facts(const char *name, json_object *root, struct facts *facts, struct error *error)
{
    static const char *const expected[] = {
        [FACT_TYPE_TEXT] = "a string",
        [FACT_TYPE_NUMBER] = "a string with one number, like \"0x24c5\"",
        [FACT_TYPE_LEAF] = "a string with four 32-bit numbers",
    };
    json_object *values = json_object_object_get(root, "facts");
    json_object *unread = json_object_object_get(root, "unread");

    for (enum fact_id id = 0; id < FACT_COUNT; id++) {
        const char *key = fact_definitions[id].name;
        json_object *value = json_object_object_get(values, key);
        const char *text = string_of(value ? value : json_object_object_get(unread, key));

        if (value && (!text || !parse_value(facts, id, text)))
            return error_set(error, -EINVAL, "%s: the fact '%s' must be %s", name, key,
                             expected[fact_definitions[id].type]);
        if (!value && text)
            facts_set_unread(facts, id, "%s", text);
    }
    return 0;
}

static int parse_json(const char *name, const char *text, json_object **ret, struct error *error)
{
    CLEANUP(tokener_release) json_tokener *tokener = json_tokener_new_ex(CAPTURE_DEPTH_MAX);
    if (!tokener)
        return error_no_memory(error);

    /* json-c drops a member that it has no memory for, and only errno tells. */
    errno = 0;
    CLEANUP(json_release) json_object *root = json_tokener_parse_ex(tokener, text, -1);
    if (errno == ENOMEM)
        return error_no_memory(error);

    const char *end = text + json_tokener_get_parse_end(tokener);
    if (root && end[strspn(end, TEXT_SPACE)] == '\0') {
        *ret = TAKE(root);
        return 0;
    }

    return error_set(error, -EINVAL, "%s:%u: not valid JSON: %s", name, text_line_number(text, end),
                     root ? "more follows the capture"
                          : json_tokener_error_desc(json_tokener_get_error(tokener)));
}

int capture_parse(const char *name, const char *text, struct facts *facts, struct error *error)
{
    CLEANUP(json_release) json_object *document = NULL;

    if (strlen(text) > CAPTURE_SIZE_MAX)
        return error_set(error, -EFBIG, "%s: larger than a capture's limit of %lu KiB", name,
                         CAPTURE_SIZE_MAX / 1024);

    int r = parse_json(name, text, &document, error);
    if (r < 0)
        return r;

    /* The report of `verify` has one in it. */
    json_object *root = json_object_object_get(document, "capture") ?: document;
    json_object *schema = json_object_object_get(root, "schema");
    int source = TEXT_LOOKUP(source_names, string_of(json_object_object_get(root, "kind")));
    int origin = TEXT_LOOKUP(origin_names, string_of(json_object_object_get(root, "origin")));

    if (source <= SOURCE_LIVE || !json_object_is_type(schema, json_type_int) ||
        !json_object_is_type(json_object_object_get(root, "facts"), json_type_object))
        return error_set(error, -EINVAL, "%s: this JSON is not the output of 'pebsprobe capture'",
                         name);
    if (json_object_get_int(schema) != CAPTURE_SCHEMA)
        return error_set(error, -EINVAL,
                         "%s: the capture has schema %d, and this pebsprobe reads schema %d", name,
                         json_object_get_int(schema), CAPTURE_SCHEMA);
    if (origin < 0)
        return error_set(error, -EINVAL, "%s: 'origin' must be recorded, emulated or constructed",
                         name);

    facts_init(facts, (enum source)source, "not in the capture");
    facts->origin = (enum origin)origin;
    r = read_facts(name, root, facts, error);
    if (r == 0)
        r = failures_read_report(name, document, facts, error);
    return r < 0 ? r : failures_read_capture(name, root, facts, error);
}
