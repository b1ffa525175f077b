/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/json.h"

struct json_builder json_begin(int schema)
{
    struct json_builder json = { .root = json_object_new_object() };

    json_add(&json, json.root, "schema", json_object_new_int(schema));
    return json;
}

int json_finish(struct json_builder *json, struct buffer *out)
{
    const int flags =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *text = json->failed ? NULL : json_object_to_json_string_ext(json->root, flags);

    if (text)
        buffer_printf(out, "%s\n", text);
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
    const char *text =
        item ? json_object_to_json_string_ext(item, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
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
