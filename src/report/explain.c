/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/explain.h"

#include "report/host-json.h"
#include "report/screen.h"

static void add_definition(struct json_builder *json, json_object *item,
                           const struct reason *reason)
{
    json_add_string(json, item, "id", reason_id(reason));
    json_add_string(json, item, "message", reason_definitions[reason->code].message);
    json_add_string(json, item, "fix", reason_fix(reason));
    json_add_string(json, item, "explanation", reason_definitions[reason->code].explanation);
}

static void add_job(struct json_builder *json, const struct explanation *explanation)
{
    const struct job_definition *job = &job_definitions[explanation->job];
    json_object *item = json_add_object(json, json->root, "job");

    json_add_string(json, item, "id", job->id);
    json_add_string(json, item, "command", job->command);
    json_add_string(json, item, "state", state_names[explanation->works]);

    json_object *needs = json_add_array(json, item, "needs");
    FOR_EACH_CAPABILITY_IN(each, job->needs)
        json_add_string(json, needs, NULL, capability_names[each]);
}

/* The likeliest is at the top level too, and the ids of the others are under "also". */
static void add_causes(struct json_builder *json, const struct explanation *explanation)
{
    const struct reasons *causes = &explanation->causes;

    add_definition(json, json->root, causes->item);

    json_object *others = json_add_array(json, json->root, "also");
    json_object *all = json_add_array(json, json->root, "causes");
    FOR_EACH_REASON(cause, causes) {
        json_object *item = json_add_object(json, all, NULL);

        add_definition(json, item, cause);
        json_add_string(json, item, "likelihood",
                        likelihood_names[explanation->likelihood[cause->code]]);
        if (cause != causes->item)
            json_add_string(json, others, NULL, reason_id(cause));
    }
}

void explain_write_json(const struct explanation *explanation, struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    if (explanation->causes.count) {
        add_causes(&json, explanation);
    } else {
        json_object *list = json_add_array(&json, json.root, "reasons");

        for (enum reason_code code = 0; code < REASON_COUNT; code++)
            add_definition(&json, json_add_object(&json, list, NULL), &(struct reason){ code });
    }
    if (explanation->job >= 0)
        add_job(&json, explanation);
    json_finish(&json, out);
}

static void write_in_full(const struct reason *reason, struct buffer *out)
{
    buffer_printf(out, "%s%s%s\n", screen_bold(), reason_id(reason), screen_plain());
    screen_wrap(out, 0, 0, REASON_MESSAGE(reason));
    buffer_puts(out, "\n");
    screen_wrap(out, 0, 0, reason_definitions[reason->code].explanation);
    buffer_puts(out, "\nFix: ");
    screen_wrap(out, 5, 5, reason_fix(reason));
}

static void write_job(const struct explanation *explanation, struct buffer *out)
{
    static const char *const conclusions[STATE_COUNT] = {
        [STATE_YES] = "It works in a guest of this host that asks for that. If it fails there:",
        [STATE_NO] = "It does not work in the guests of this host:",
        [STATE_UNKNOWN] =
            "Whether it works here is not known; in a guest, run 'pebsprobe selftest'.",
    };
    const struct job_definition *job = &job_definitions[explanation->job];
    const char *separator = "";

    buffer_printf(out, "%s%s%s (%s)\nIt needs ", screen_bold(), job->name, screen_plain(),
                  job->command);
    FOR_EACH_CAPABILITY_IN(each, job->needs) {
        buffer_printf(out, "%s%s", separator, capability_names[each]);
        separator = ", ";
    }
    buffer_printf(out, ".\n%s\n\n", conclusions[explanation->works]);
}

/* Only the first is at length, so that it stays on the screen. */
static void write_causes(const struct explanation *explanation, struct buffer *out)
{
    static const char *const headings[LIKELIHOOD_COUNT] = { "Also likely here", "Possible too",
                                                            "Ruled out here" };
    const struct reasons *causes = &explanation->causes;
    enum likelihood last = LIKELIHOOD_COUNT;

    write_in_full(causes->item, out);
    for (const struct reason *cause = causes->item + 1; cause < causes->item + causes->count;
         cause++) {
        enum likelihood likelihood = explanation->likelihood[cause->code];

        if (likelihood != last)
            buffer_printf(out, "\n%s:\n", headings[likelihood]);
        last = likelihood;
        buffer_printf(out, "  %-26s", reason_id(cause));
        screen_wrap(out, 28, 28, REASON_MESSAGE(cause));
    }
    if (causes->count > 1)
        buffer_puts(out, "\nFor each one's fix, run 'pebsprobe explain REASON'.\n");
}

void explain_write_text(const struct explanation *explanation, struct buffer *out)
{
    if (explanation->job >= 0)
        write_job(explanation, out);
    if (explanation->causes.count) {
        write_causes(explanation, out);
        return;
    }
    FOR_EACH(reason, reason_definitions) {
        buffer_printf(out, "%-28s", reason->id);
        screen_wrap(out, 28, 28, reason->message);
    }
}
