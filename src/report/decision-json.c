/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/decision-json.h"

#include "base/text.h"
#include "report/decision-text.h"
#include "report/host-json.h"
#include "report/jobs.h"

void report_add_requests(struct json_builder *json, json_object *parent,
                         const struct requests *requests,
                         const enum outcome outcomes[static CAPABILITY_COUNT])
{
    json_add_string(json, parent, "request",
                    request_names[requests_effective(requests, CAPABILITY_PEBS)]);

    json_object *all = json_add_object(json, parent, "requests");
    FOR_EACH_CAPABILITY(capability) {
        if (requests->policy[capability] == REQUEST_NONE)
            continue;

        json_object *item = json_add_object(json, all, capability_names[capability]);
        json_add_string(json, item, "policy", request_names[requests->policy[capability]]);
        json_add_string(json, item, "outcome",
                        outcomes[capability] ? outcome_names[outcomes[capability]] : NULL);
    }
}

struct json_builder decision_begin_json(const struct decision *decision, const char *name,
                                        const struct verdict *verdict)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);
    char costs[COSTS_MAX][64];
    size_t cost_count = decision_costs(decision, costs);

    json_add_string(&json, json.root, "domain", name);
    report_add_requests(&json, json.root, &decision->requests, decision->outcomes);
    json_add_string(&json, json.root, "outcome", outcome_names[decision->outcome]);
    json_add_string(&json, json.root, "tier", tier_names[decision->tier]);
    report_add_jobs(&json, json.root, decision_has_jobs(decision) ? decision->job : NULL);
    report_add_reasons(&json, json.root, "reasons", &decision->reasons);
    report_add_reasons(&json, json.root, "warnings", &decision->warnings);

    json_object *list = json_add_array(&json, json.root, "costs");
    for (size_t i = 0; i < cost_count; i++)
        json_add_string(&json, list, NULL, costs[i]);
    json_add_number(&json, json.root, "locked_bytes", decision->locked_bytes);

    if (decision->outcome != OUTCOME_NOT_REQUESTED)
        report_add_host(&json, json.root, verdict);
    return json;
}

/* An argument can have any bytes, and JSON cannot. */
static void add_argument(struct json_builder *json, json_object *parent, const char *key,
                         const char *text)
{
    json_add_string(json, parent, key, text && !text_is_utf8(text) ? PRINTABLE(text) : text);
}

void decision_write_command_json(const struct decision *decision, const char *name,
                                 const struct verdict *verdict, const char *const *argv,
                                 struct buffer *out)
{
    struct json_builder json = decision_begin_json(decision, name, verdict);
    json_object *list = json_add_array(&json, json.root, "command");

    for (; decision->outcome != OUTCOME_REFUSED && *argv; argv++)
        add_argument(&json, list, NULL, *argv);
    json_finish(&json, out);
}

void decision_write_args_json(const struct decision *decision, const char *name,
                              const struct verdict *verdict, const char *args, struct buffer *out)
{
    struct json_builder json = decision_begin_json(decision, name, verdict);

    add_argument(&json, json.root, "args", args);
    json_finish(&json, out);
}
