/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/explain.h"

#include "report/host-json.h"
#include "report/screen.h"

static void add_definition(struct json_builder *json, json_object *item,
                           const struct reason_definition *reason)
{
    json_add_string(json, item, "id", reason->id);
    json_add_string(json, item, "message", reason->message);
    json_add_string(json, item, "fix", reason->fix);
    json_add_string(json, item, "explanation", reason->explanation);
}

/* The likeliest is at the top level, and the ids of the others are under "also". */
void explain_write_json(const struct reasons *found, struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    if (found->count) {
        add_definition(&json, json.root, &reason_definitions[found->item[0].code]);

        json_object *others = json_add_array(&json, json.root, "also");
        for (size_t i = 1; i < found->count; i++)
            json_add_string(&json, others, NULL, reason_id(&found->item[i]));
    } else {
        json_object *list = json_add_array(&json, json.root, "reasons");

        FOR_EACH(reason, reason_definitions)
            add_definition(&json, json_add_object(&json, list, NULL), reason);
    }
    json_finish(&json, out);
}

static void write_one(const struct reason_definition *reason, struct buffer *out)
{
    buffer_printf(out, "%s%s%s\n", screen_bold(), reason->id, screen_plain());
    screen_wrap(out, 0, 0, reason->message);
    buffer_puts(out, "\n");
    screen_wrap(out, 0, 0, reason->explanation);
    buffer_puts(out, "\nFix: ");
    screen_wrap(out, 5, 5, reason->fix);
}

void explain_write_list(struct buffer *out)
{
    FOR_EACH(reason, reason_definitions) {
        buffer_printf(out, "%-28s", reason->id);
        screen_wrap(out, 28, 28, reason->message);
    }
}

void explain_write_found(const struct reasons *found, struct buffer *out)
{
    FOR_EACH_REASON(reason, found) {
        if (reason != found->item)
            buffer_puts(out, "\nOr: ");
        write_one(&reason_definitions[reason->code], out);
    }
}
