/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/domains.h"
#include "base/text.h"
#include "report/decision-json.h"
#include "report/decision-text.h"
#include "report/host-json.h"
#include "report/host-text.h"
#include "report/jobs.h"
#include "report/table.h"

static void write_group(const char *name, const char *heading, const struct reasons *reasons,
                        struct buffer *out)
{
    if (reasons->count)
        buffer_printf(out, "\n%s%s%s %s:\n", screen_bold(), PRINTABLE(name), screen_plain(),
                      heading);
    FOR_EACH_REASON(reason, reasons)
        report_write_reason(reason, out);
}

/* NULL if there was none. */
static const char *describe_error(const struct domain_row *row, struct buffer *text)
{
    buffer_puts(text, row->error.message);
    FOR_EACH_REASON(reason, &row->refusal)
        buffer_printf(text, " [%s] %s Fix: %s", reason_id(reason), REASON_MESSAGE(reason),
                      reason_fix(reason));
    return text->size ? text->data : NULL;
}

/* NULL if the next start holds no news. */
static const char *start_heading(const struct audit *audit)
{
    if (!audit->translated)
        return NULL;
    if (audit->next_start == START_REFUSED)
        return "will be refused at its next start";
    if (audit->falls_back)
        return "will start with a definition for that boot only";
    return audit->reasons.count ? NULL : "will start with less than it asks for";
}

static void write_notes(const struct domain_row *row, struct buffer *out)
{
    const struct audit *audit = &row->audit;
    AUTO_BUFFER error = { 0 };

    if (describe_error(row, &error))
        buffer_printf(out, "\n%s: %s\n", PRINTABLE(row->name), error.data);
    if (row->fixed)
        buffer_printf(out, "\n%s was translated and defined again.\n", PRINTABLE(row->name));

    write_group(row->name, "was degraded", &audit->reasons, out);
    if (start_heading(audit))
        write_group(row->name, start_heading(audit), &audit->start_reasons, out);
    write_group(row->name, "needs attention", &audit->trouble, out);
}

/* Last, where it stays on the screen. */
static void write_refused(const struct survey *survey, struct buffer *out)
{
    AUTO_BUFFER names = { 0 };
    size_t count = 0;

    for (const struct domain_row *row = survey->rows; row < survey->rows + survey->count; row++)
        if (row->audit.next_start == START_REFUSED)
            buffer_printf(&names, "%s%s", count++ ? ", " : "", PRINTABLE(row->name));
    if (!count)
        return;
    buffer_printf(out, "\n%s%s%zu of %zu will be refused at the next start:%s\n  ", screen_bold(),
                  screen_colour(STATE_NO), count, survey->count, screen_plain());
    screen_wrap(out, 2, 2, buffer_text(&names));
    out->failed |= names.failed;
}

static uint64_t locked_now(const struct survey *survey)
{
    uint64_t total = 0;

    for (size_t i = 0; i < survey->count; i++)
        total =
            add_saturated(total, survey->rows[i].active ? survey->rows[i].audit.locked_bytes : 0);
    return total;
}

static void write_field(const char *label, const char *text, struct buffer *out)
{
    buffer_printf(out, "  %-16s", label);
    screen_wrap(out, 18, 18, text);
}

static const char *describe_losses(const struct survey *survey)
{
    const struct domain_row *row = survey->rows;
    bool earlier = false;

    for (size_t i = 0; i < LOSS_COUNT; i++) {
        if (row->recent.entries[i])
            return "yes, see below";
        earlier |= row->losses.entries[i] != 0;
    }
    if (row->losses.known[0])
        return earlier ? "not now, though it has since it started" : "no";
    if (!survey->has_perf_users)
        return "not known, since this KVM or libvirt does not count losses";
    if (survey->perf_users.count)
        return "possibly, see below";
    return survey->perf_users.complete
               ? "probably not: this KVM counts no losses, but no process of the host uses perf"
               : "not known: this KVM counts no losses, and only root sees who else uses perf";
}

static void write_in_full(const struct survey *survey, struct buffer *out)
{
    const struct domain_row *row = survey->rows;
    const struct audit *audit = &row->audit;
    const char *label = "Requests";
    char text[128];

    buffer_printf(out, "%s%s%s is %s.\n", screen_bold(), PRINTABLE(row->name), screen_plain(),
                  row->active ? "active" : "inactive");
    FOR_EACH_CAPABILITY(each) {
        if (audit->requests.policy[each] == REQUEST_NONE)
            continue;
        write_field(label,
                    text_format(text, sizeof(text), "%s (%s): %s", capability_names[each],
                                request_names[audit->requests.policy[each]],
                                audit->translated ? outcome_names[audit->outcomes[each]]
                                                  : "not translated"),
                    out);
        label = "";
    }
    if (*label)
        write_field(label, "none", out);
    if (audit->translated)
        write_field("Tier", tier_names[audit->tier], out);
    if (row->active && row->running_tier != audit->tier)
        write_field("Running with", tier_names[row->running_tier], out);
    write_field("Next start", next_start_names[audit->next_start], out);
    write_field("Save and move",
                audit->movable    ? "yes"
                : audit->saveable ? "it can be saved, but then loses its PEBS"
                                  : "no; see 'pebsprobe explain invtsc'",
                out);
    write_field("Locked memory", audit->locked_bytes ? SIZE_TEXT(audit->locked_bytes) : "none",
                out);
    if (row->active && row->running_tier >= TIER_LBR)
        write_field("Losing samples", describe_losses(survey), out);
    if (audit->has_jobs) {
        buffer_puts(out, "\n");
        report_write_jobs(audit->job, NULL, out);
    }
}

static void write_list(const struct survey *survey, struct buffer *out)
{
    const struct domain_row *rows = survey->rows;
    struct table table = { 0 };

    TABLE_ROW(&table, "NAME", "STATE", "ASKED", "GRANTED", "JOBS", "MOVES", "NEXT START", "");
    for (size_t i = 0; i < survey->count; i++) {
        const struct audit *audit = &rows[i].audit;
        char jobs[32] = "-";

        if (audit->has_jobs)
            text_format(jobs, sizeof(jobs), "%zu of %d", jobs_count_working(audit->job), JOB_COUNT);
        TABLE_ROW(
            &table, rows[i].name, rows[i].active ? "active" : "inactive",
            requests_describe(&audit->requests, (char[256]){ 0 }),
            audit->translated ? tier_names[audit->tier] : "-", jobs, audit->movable ? "yes" : "no",
            audit->next_start == START_REFUSED ? "REFUSED" : next_start_names[audit->next_start],
            audit->source != SOURCE_LIVE ? "(decided from a file)" : "");
    }
    table_write_text(&table, out);
    if (locked_now(survey) && survey->host->memory_total)
        buffer_printf(out, "\nThe running guests lock %s of the host's %s.\n",
                      SIZE_TEXT(locked_now(survey)), SIZE_TEXT(survey->host->memory_total));
}

void domains_write_text(const struct survey *survey, struct buffer *out)
{
    (survey->in_full && survey->count ? write_in_full : write_list)(survey, out);
    for (size_t i = 0; i < survey->count; i++)
        write_notes(&survey->rows[i], out);
    if (!survey->in_full)
        write_refused(survey, out);
}

static void add_losses(struct json_builder *json, json_object *item, const char *key,
                       const struct losses *losses)
{
    json_object *object = json_add_object(json, item, key);

    for (size_t i = 0; i < LOSS_COUNT; i++)
        if (losses->known[i])
            json_add_number(json, object, loss_causes[i].statistic, losses->entries[i]);
}

static void add_perf_users(struct json_builder *json, const struct perf_users *users)
{
    json_object *list = json_add_array(json, json->root, "perf_users");

    for (size_t i = 0; i < users->count; i++) {
        json_object *item = json_add_object(json, list, NULL);

        json_add_number(json, item, "pid", users->item[i].pid);
        json_add_string(json, item, "name", users->item[i].name);
    }
}

void domains_write_json(const struct survey *survey, struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    report_add_host(&json, json.root, survey->host);
    json_add_number(&json, json.root, "locked_bytes", locked_now(survey));
    json_add_number(&json, json.root, "memory_bytes", survey->host->memory_total);
    if (survey->has_perf_users)
        add_perf_users(&json, &survey->perf_users);

    json_object *list = json_add_array(&json, json.root, "domains");
    for (const struct domain_row *row = survey->rows; row < survey->rows + survey->count; row++) {
        const struct audit *audit = &row->audit;
        json_object *item = json_add_object(&json, list, NULL);
        AUTO_BUFFER error = { 0 };

        json_add_string(&json, item, "name", row->name);
        json_add_string(&json, item, "uuid", row->uuid);
        json_add_bool(&json, item, "active", row->active);
        report_add_requests(&json, item, &audit->requests, audit->outcomes);
        json_add_string(&json, item, "tier", audit->translated ? tier_names[audit->tier] : NULL);
        json_add_string(&json, item, "source",
                        audit->translated ? source_names[audit->source] : NULL);
        report_add_reasons(&json, item, "reasons", &audit->reasons);
        json_add_string(&json, item, "next_start", next_start_names[audit->next_start]);
        json_add_bool(&json, item, "falls_back", audit->falls_back);
        report_add_jobs(&json, item, audit->has_jobs ? audit->job : NULL);
        report_add_reasons(&json, item, "start_reasons", &audit->start_reasons);
        report_add_reasons(&json, item, "trouble", &audit->trouble);
        add_losses(&json, item, "suppressed", &row->losses);
        add_losses(&json, item, "suppressed_now", &row->recent);
        json_add_number(&json, item, "locked_bytes", audit->locked_bytes);
        json_add_bool(&json, item, "saveable", audit->saveable);
        json_add_bool(&json, item, "movable", audit->movable);
        json_add_bool(&json, item, "fixed", row->fixed);
        json_add_string(&json, item, "error", describe_error(row, &error));
    }
    json_finish(&json, out);
}
