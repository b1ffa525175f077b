/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/translation-json.h"

#include "report/decision-json.h"

static void add_changes(struct json_builder *json, const struct record *record)
{
    json_object *changes = json_add_array(json, json->root, "changes");

    for (enum item item = 0; item < ITEM_COUNT; item++) {
        if (!record->changes[item].made)
            continue;

        json_object *change = json_add_object(json, changes, NULL);
        json_add_string(json, change, "item", item_name(item));
        json_add_string(json, change, "old", value_get(&record->changes[item].old));
        json_add_string(json, change, "new", value_get(&record->changes[item].new));
    }
}

int translation_write_json(const struct translation *translation, const char *name,
                           const struct verdict *verdict, const char *xml, struct buffer *out)
{
    struct json_builder json = decision_begin_json(&translation->decision, name, verdict);

    add_changes(&json, &translation->record);
    if (xml)
        json_add_string(&json, json.root, "xml", *xml ? xml : NULL);
    return json_finish(&json, out);
}
