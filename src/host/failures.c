/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/failures.h"

#include "base/text.h"

static const char *string_at(json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key));
}

static json_object *object_at(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);

    return json_object_is_type(value, json_type_object) ? value : NULL;
}

/* A failure still counts if a later release has given it a reason that this one does not know. */
static void note(struct facts *facts, enum capability capability, const char *id,
                 enum reason_code otherwise)
{
    int code = reason_find(id);

    if (!facts->failure[capability].seen)
        facts->failure[capability] =
            (struct failure){ true, code < 0 ? otherwise : (enum reason_code)code };
}

static void note_if_failed(struct facts *facts, enum capability capability, json_object *finding,
                           enum reason_code otherwise)
{
    json_object *reasons = json_object_object_get(finding, "reasons");
    json_object *first = json_object_is_type(reasons, json_type_array)
                             ? json_object_array_get_idx(reasons, 0)
                             : NULL;

    if (text_equal(string_at(finding, "state"), state_names[STATE_NO]) ||
        json_object_get_uint64(json_object_object_get(finding, "foreign")))
        note(facts, capability, string_at(first, "id"), otherwise);
}

/*
 * What a guest must do without, so as not to get the leak. One with PEBS has every kind of record,
 * and any guest with a PMU can have the registers, or take PT unasked.
 */
static enum capability spoilt_by(const char *check)
{
    static const char *const of_records[] = { "branch-group", "records", "memory-group" };

    if (TEXT_LOOKUP(of_records, check) >= 0)
        return CAPABILITY_PEBS;
    return text_equal(check, "branches") ? CAPABILITY_LBR : CAPABILITY_COUNTERS;
}

int failures_read_report(const char *name, json_object *document, struct facts *facts,
                         struct error *error)
{
    json_object *guest = object_at(document, "guest");
    json_object *capabilities = object_at(document, "capabilities");
    json_object *isolation = object_at(document, "isolation");

    if (!string_at(document, "state") && !guest && !capabilities && !isolation)
        return 0;
    if (!guest || !capabilities || !isolation)
        return error_set(error, -EINVAL,
                         "%s: a part of the output of 'pebsprobe verify' is missing", name);

    json_object_object_foreach(isolation, check, finding)
        note_if_failed(facts, spoilt_by(check), finding, REASON_HOST_DATA);
    note_if_failed(facts, CAPABILITY_COUNTERS, guest, REASON_GUEST_FAILED);
    FOR_EACH_CAPABILITY(capability) {
        json_object *trial = object_at(capabilities, capability_names[capability]);

        /* Any other "no" only repeats the verdict, which is made afresh. */
        if (text_equal(string_at(trial, "promised"), state_names[STATE_YES]))
            note_if_failed(facts, capability, trial, REASON_WRONG_SAMPLES);
    }
    return 0;
}

int failures_read_capture(const char *name, json_object *capture, struct facts *facts,
                          struct error *error)
{
    json_object *failed = json_object_object_get(capture, "failed");

    if (failed && !json_object_is_type(failed, json_type_object))
        return error_set(error, -EINVAL, "%s: 'failed' must be an object", name);
    FOR_EACH_CAPABILITY(capability) {
        const char *id = string_at(failed, capability_names[capability]);

        if (id)
            note(facts, capability, id, REASON_WRONG_SAMPLES);
    }
    return 0;
}

void failures_add(struct json_builder *json, json_object *capture, const struct facts *facts)
{
    json_object *failed = NULL;

    FOR_EACH_CAPABILITY(capability) {
        if (!facts->failure[capability].seen)
            continue;
        failed = failed ?: json_add_object(json, capture, "failed");
        json_add_string(json, failed, capability_names[capability],
                        reason_definitions[facts->failure[capability].reason].id);
    }
}
