/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/setup.h"

#include "report/host-json.h"
#include "report/screen.h"

static const char *const result_names[] = { "planned", "done", "failed" };
static const char *const note_kinds[STATE_COUNT] = {
    [STATE_YES] = "note", [STATE_NO] = "lacking", [STATE_UNKNOWN] = "waiting"
};

void setup_write_steps(const struct setup_plan *plan, struct buffer *out)
{
    buffer_puts(out, plan->step_count ? "The plan:\n" : "There is nothing that setup can do.\n");
    for (size_t i = 0; i < plan->step_count; i++) {
        buffer_printf(out, "%3zu. ", i + 1);
        screen_wrap(out, 5, 5, plan->steps[i].summary);
    }
}

void setup_write_notes(const struct setup_plan *plan, struct buffer *out)
{
    for (const struct note *note = plan->notes; note < plan->notes + plan->note_count; note++) {
        buffer_printf(out, "%s%-9s%s", screen_colour(note->state), note_kinds[note->state],
                      screen_plain());
        screen_wrap(out, 9, 9, note->text);
    }
}

void setup_write_json(const struct setup_plan *plan, struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);
    json_object *steps = json_add_array(&json, json.root, "steps");
    json_object *notes = json_add_array(&json, json.root, "notes");

    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        json_object *item = json_add_object(&json, steps, NULL);

        json_add_string(&json, item, "id", step->id);
        json_add_string(&json, item, "summary", step->summary);
        json_add_string(&json, item, "result", result_names[step->result]);
    }
    for (const struct note *note = plan->notes; note < plan->notes + plan->note_count; note++) {
        json_object *item = json_add_object(&json, notes, NULL);

        json_add_string(&json, item, "id", note->id);
        json_add_string(&json, item, "kind", note_kinds[note->state]);
        json_add_string(&json, item, "text", note->text);
    }
    json_finish(&json, out);
}
