/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/host-json.h"

#include "report/jobs.h"

void report_add_host(struct json_builder *json, json_object *parent, const struct verdict *verdict)
{
    json_object *host = json_add_object(json, parent, "host");

    json_add_string(json, host, "class", host_class_names[verdict->class]);
    json_add_string(json, host, "cpu", verdict->cpu);
    json_add_string(json, host, "kernel", *verdict->kernel ? verdict->kernel : NULL);
    json_add_string(json, host, "source", source_names[verdict->source]);
    json_add_string(json, host, "origin", origin_names[verdict->origin]);
    json_add_bool(json, host, "unsafe", verdict->unsafe);
}

void report_add_reasons(struct json_builder *json, json_object *parent, const char *key,
                        const struct reasons *reasons)
{
    json_object *list = json_add_array(json, parent, key);

    FOR_EACH_REASON(reason, reasons) {
        json_object *item = json_add_object(json, list, NULL);

        json_add_string(json, item, "id", reason_id(reason));
        json_add_string(json, item, "message", REASON_MESSAGE(reason));
        json_add_string(json, item, "fix", reason_fix(reason));
    }
}

static json_object *add_answer(struct json_builder *json, json_object *parent, const char *key,
                               const struct answer *answer)
{
    json_object *item = json_add_object(json, parent, key);

    json_add_string(json, item, "state", state_names[answer->state]);
    json_add_string(json, item, "basis", answer_basis(answer));
    report_add_reasons(json, item, "reasons", &answer->reasons);
    return item;
}

void report_add_capability(struct json_builder *json, json_object *parent,
                           const struct verdict *verdict, enum capability capability)
{
    json_object *item =
        add_answer(json, parent, capability_names[capability], &verdict->capability[capability]);

    if (capability == CAPABILITY_PEBS_VIA_PT)
        add_answer(json, item, "host", &verdict->host_pebs_via_pt);
}

int report_write_json(const struct verdict *verdict, struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    report_add_host(&json, json.root, verdict);
    report_add_jobs(&json, json.root, verdict->job);

    json_object *capabilities = json_add_object(&json, json.root, "capabilities");
    FOR_EACH_CAPABILITY(capability)
        report_add_capability(&json, capabilities, verdict, capability);

    report_add_reasons(&json, json.root, "warnings", &verdict->warnings);
    return json_finish(&json, out);
}
