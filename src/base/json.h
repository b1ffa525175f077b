/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Builds json-c trees without a check per member: a failure sticks until json_finish(). */

#include <json.h>

#include "base/buffer.h"

struct json_builder {
    json_object *root;
    bool failed;
};

DEFINE_CLEANUP(json_release, json_object, json_object_put)
DEFINE_CLEANUP(tokener_release, json_tokener, json_tokener_free)

/* Starts a document whose root object has "schema": SCHEMA. */
struct json_builder json_begin(int schema);

/* Appends the document to OUT and frees it. */
int json_finish(struct json_builder *json, struct buffer *out);

/* These add to the object PARENT, or with a NULL key to the array PARENT. */
json_object *json_add(struct json_builder *json, json_object *parent, const char *key,
                      json_object *value);
json_object *json_add_object(struct json_builder *json, json_object *parent, const char *key);
json_object *json_add_array(struct json_builder *json, json_object *parent, const char *key);
void json_add_bool(struct json_builder *json, json_object *parent, const char *key, bool value);
void json_add_number(struct json_builder *json, json_object *parent, const char *key,
                     uint64_t value);

/* Appends ITEM to ARRAY as one line of finished text, which takes a tenth of a tree's memory. */
void json_append_line(struct json_builder *json, json_object *array, json_object *item);

/* A NULL value becomes null. */
void json_add_string(struct json_builder *json, json_object *parent, const char *key,
                     const char *value);
