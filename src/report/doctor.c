/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/doctor.h"

#include "host/capture.h"
#include "report/host-json.h"
#include "report/screen.h"

static const char *const result_names[STATE_COUNT] = {
    [STATE_YES] = "ok", [STATE_NO] = "failed", [STATE_UNKNOWN] = "unknown"
};

void doctor_write_text(const struct check_results *results, struct buffer *out)
{
    for (size_t i = 0; i < results->count; i++) {
        buffer_printf(out, "%s%-8s%s%-12s", screen_colour(results->item[i].state),
                      result_names[results->item[i].state], screen_plain(), results->item[i].id);
        screen_wrap(out, 20, 20, results->item[i].message);
        if (*results->item[i].fix)
            buffer_printf(out, "%20sRun: %s\n", "", results->item[i].fix);
    }
}

void doctor_write_json(const struct check_results *results, const struct facts *facts,
                       const struct setup *setup, struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);
    json_object *list = json_add_array(&json, json.root, "checks");

    for (size_t i = 0; i < results->count; i++) {
        json_object *item = json_add_object(&json, list, NULL);

        json_add_string(&json, item, "id", results->item[i].id);
        json_add_string(&json, item, "result", result_names[results->item[i].state]);
        json_add_string(&json, item, "message", results->item[i].message);
        json_add_string(&json, item, "fix", *results->item[i].fix ? results->item[i].fix : NULL);
    }

    json_object *capture = json_add_object(&json, json.root, "capture");
    capture_add(&json, capture, facts);
    setup_add(&json, capture, setup);
    json_finish(&json, out);
}
