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

bool setup_confines_hook(const struct setup *setup)
{
    return (setup->apparmor_on == STATE_YES && setup->apparmor_runs_hook == STATE_NO) ||
           (setup->selinux_enforces == STATE_YES && setup->selinux_has_module == STATE_NO);
}

bool setup_loses_modules_at_boot(const struct facts *facts, const struct setup *setup)
{
    bool is_loaded = facts_flag(facts, FACT_MODULE_VERSION) == STATE_YES;
    bool is_same = text_equal(setup->running_kernel, setup->next_kernel);

    if (!*setup->next_kernel || (!is_loaded && !*setup->our_options))
        return false;
    /* A kernel of the operator's own has our code in its stock modules. */
    if (!*setup->our_options)
        return !is_same;
    return setup->next_has_modules != STATE_YES ||
           (facts_need_signed_modules(facts) && setup->key_enrolled == STATE_NO);
}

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

    if (!json_object_is_type(all, json_type_object))
        return error_set(error, -EINVAL, "%s: not the output of 'pebsprobe doctor --json'", name);

    /* What an earlier release has not collected is not known. */
    memset(setup, 0, sizeof(*setup));
    FOR_EACH(field, fields) {
        const char *given = json_object_get_string(json_object_object_get(all, field->name));
        void *value = (char *)setup + field->offset;
        int state = TEXT_LOOKUP(state_names, given);

        if (given && field->is_text)
            text_copy(value, SETUP_TEXT_SIZE, given);
        else if (given && state < 0)
            return error_set(error, -EINVAL, "%s: '%s' must be yes, no or unknown", name,
                             field->name);
        else if (given)
            *(enum state *)value = (enum state)state;
    }
    return 0;
}
