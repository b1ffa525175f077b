/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/changes.h"

#include "base/text.h"
#include "report/decision-json.h"
#include "report/decision-text.h"
#include "report/host-json.h"
#include "report/host-text.h"

static bool has_failed(const struct change_row *row)
{
    return *row->error.message || row->decision.outcome == OUTCOME_REFUSED;
}

static void write_diff(const struct buffer *diff, struct buffer *out)
{
    for (const char *line = buffer_text(diff), *end; *line; line = end + (*end != '\0')) {
        char printable[4096];

        end = strchrnul(line, '\n');
        buffer_printf(out, "%s\n",
                      text_format(printable, sizeof(printable), "%.*s", (int)(end - line), line));
    }
}

static void write_decision(const struct change_options *options, const struct change_row *row,
                           struct buffer *out)
{
    const struct decision *decision = &row->decision;
    char costs[COSTS_MAX][64];
    size_t count = decision_costs(decision, costs);
    AUTO_BUFFER text = { 0 };

    if (options->edit.revert || decision->outcome == OUTCOME_NOT_REQUESTED) {
        FOR_EACH_REASON(reason, &decision->reasons)
            report_write_reason(reason, out);
        return;
    }
    decision_describe(decision, row->name, SYNTAX_REQUEST_LIST, &text);
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%s%s", i ? ", " : " This costs: ", costs[i],
                      i + 1 == count ? "." : "");
    buffer_puts(out, "  ");
    screen_wrap(out, 2, 2, buffer_text(&text));
    out->failed |= text.failed;
}

static const char *describe_result(const struct change_options *options,
                                   const struct change_row *row)
{
    if (has_failed(row))
        return "was not changed";
    if (row->diff.size)
        return options->dry_run ? "would be changed" : "was changed";
    return row->decision.outcome == OUTCOME_NOT_REQUESTED ? "has no request, and stays as it is"
                                                          : "stays as it is";
}

static void write_text(const struct change_options *options, const struct change_row *row,
                       struct buffer *out)
{
    write_diff(&row->diff, out);
    if (*row->error.message) {
        buffer_printf(out, "%s: %s\n", row->name, row->error.message);
        return;
    }
    buffer_printf(out, "%s%s%s %s.\n", screen_bold(), row->name, screen_plain(),
                  describe_result(options, row));
    write_decision(options, row, out);
    if (has_failed(row))
        return;
    buffer_puts(out, row->power_cycle
                         ? "  It needs a power cycle: shut it down, and start it again.\n"
                         : "  It needs no power cycle.\n");
}

static void add_json(struct json_builder *json, const struct change_row *row)
{
    json_object *item = json_object_new_object();
    const struct decision *decision = &row->decision;

    json_add_string(json, item, "name", row->name);
    json_add_bool(json, item, "changed", row->diff.size);
    json_add_bool(json, item, "power_cycle", row->power_cycle);
    json_add_string(json, item, "outcome", outcome_names[decision->outcome]);
    json_add_string(json, item, "tier", tier_names[decision->tier]);
    report_add_reasons(json, item, "reasons", &decision->reasons);
    json_add_string(json, item, "diff", buffer_text(&row->diff));
    json_add_string(json, item, "error", *row->error.message ? row->error.message : NULL);
    json_append_line(json, json_object_object_get(json->root, "domains"), item);
}

void changes_begin(struct changes_report *report, bool as_json)
{
    if (!as_json)
        return;
    report->json = json_begin(REPORT_SCHEMA);
    json_add_bool(&report->json, report->json.root, "dry_run", report->options->dry_run);
    json_add_array(&report->json, report->json.root, "domains");
}

void changes_add(const struct change_row *row, void *data)
{
    struct changes_report *report = data;

    if (report->json.root) {
        add_json(&report->json, row);
        return;
    }
    if (report->count++)
        buffer_puts(report->out, "\n");
    write_text(report->options, row, report->out);
}

void changes_finish(struct changes_report *report)
{
    if (report->json.root)
        json_finish(&report->json, report->out);
    else if (!report->count)
        buffer_puts(report->out, "No domain has a request.\n");
}
