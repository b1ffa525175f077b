/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/json.h"

#include <errno.h>

#include "base/text.h"

struct json_builder json_begin(int schema)
{
    struct json_builder json = { .root = json_object_new_object() };

    json_add(&json, json.root, "schema", json_object_new_int(schema));
    return json;
}

/* json-c carries on when its buffer cannot grow, and only errno tells that text is missing. */
static const char *serialize(json_object *value, int flags)
{
    errno = 0;

    const char *text =
        json_object_to_json_string_ext(value, flags | JSON_C_TO_STRING_NOSLASHESCAPE);
    return errno == ENOMEM ? NULL : text;
}

/* json-c escapes the controls of ASCII only. Any other can only be inside a string. */
static void append_escaped(struct buffer *out, const char *text)
{
    const char *plain = text;

    for (uint32_t code; *text; text++) {
        if ((unsigned char)*text < 0x7f || !(code = text_control_character(text)))
            continue;
        buffer_append(out, plain, (size_t)(text - plain));
        buffer_printf(out, "\\u%04x", code);
        plain = text + text_character_size(text);
    }
    buffer_puts(out, plain);
    buffer_puts(out, "\n");
}

int json_finish(struct json_builder *json, struct buffer *out)
{
    const char *text =
        json->failed ? NULL
                     : serialize(json->root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);

    if (text)
        append_escaped(out, text);
    else
        out->failed = true;
    json_object_put(TAKE(json->root));
    return buffer_status(out);
}

static bool attach(json_object *parent, const char *key, json_object *value)
{
    return parent && (key ? json_object_object_add(parent, key, value)
                          : json_object_array_add(parent, value)) == 0;
}

json_object *json_add(struct json_builder *json, json_object *parent, const char *key,
                      json_object *value)
{
    if (value && attach(parent, key, value))
        return value;
    json_object_put(value);
    json->failed = true;
    return NULL;
}

json_object *json_add_object(struct json_builder *json, json_object *parent, const char *key)
{
    return json_add(json, parent, key, json_object_new_object());
}

json_object *json_add_array(struct json_builder *json, json_object *parent, const char *key)
{
    return json_add(json, parent, key, json_object_new_array());
}

void json_add_bool(struct json_builder *json, json_object *parent, const char *key, bool value)
{
    json_add(json, parent, key, json_object_new_boolean(value));
}

void json_add_number(struct json_builder *json, json_object *parent, const char *key,
                     uint64_t value)
{
    json_add(json, parent, key, json_object_new_uint64(value));
}

void json_append_line(struct json_builder *json, json_object *array, json_object *item)
{
    const char *text = item ? serialize(item, JSON_C_TO_STRING_PLAIN) : NULL;
    char *line = text ? strdup(text) : NULL;
    json_object *stand_in = json_add(json, array, NULL, line ? json_object_new_boolean(0) : NULL);

    if (stand_in)
        json_object_set_serializer(stand_in, json_object_userdata_to_json_string, line,
                                   json_object_free_userdata);
    else
        free(line);
    json_object_put(item);
}

void json_add_string(struct json_builder *json, json_object *parent, const char *key,
                     const char *value)
{
    if (value)
        json_add(json, parent, key, json_object_new_string(value));
    else if (!attach(parent, key, NULL))
        json->failed = true;
}
