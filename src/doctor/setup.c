/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "doctor/setup.h"

#include "base/encoding.h"
#include "base/text.h"

static const struct field {
    const char *name;
    size_t offset;
    bool is_text;
} fields[] = {
#define STATE(name) { #name, offsetof(struct setup, name), false },
#define TEXT(name) { #name, offsetof(struct setup, name), true },
    SETUP_FACTS(STATE, TEXT)
#undef STATE
#undef TEXT
};

void setup_add(struct json_builder *json, json_object *capture, const struct setup *setup)
{
    json_object *all = json_add_object(json, capture, "setup");

    FOR_EACH(field, fields) {
        const void *value = (const char *)setup + field->offset;

        json_add_string(json, all, field->name,
                        field->is_text ? value : state_names[*(const enum state *)value]);
    }
}

int setup_parse(const char *name, const struct buffer *input, struct setup *setup,
                struct error *error)
{
    AUTO_BUFFER text = { 0 };

    int r = encoding_normalize(name, input, &text, error);
    if (r < 0)
        return r;

    CLEANUP(json_release) json_object *document = json_tokener_parse(strchrnul(text.data, '{'));
    json_object *all = json_object_object_get(json_object_object_get(document, "capture"), "setup");

    FOR_EACH(field, fields) {
        const char *given = json_object_get_string(json_object_object_get(all, field->name));
        void *value = (char *)setup + field->offset;
        int state = TEXT_LOOKUP(state_names, given);

        if (!given || (!field->is_text && state < 0))
            return error_set(error, -EINVAL,
                             "%s: not the output of 'pebsprobe doctor --json': it lacks '%s'", name,
                             field->name);
        if (field->is_text)
            text_copy(value, SETUP_TEXT_SIZE, given);
        else
            *(enum state *)value = (enum state)state;
    }
    return 0;
}
