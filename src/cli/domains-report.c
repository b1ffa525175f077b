/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/text.h"
#include "cli/domains.h"
#include "cli/report-text.h"
#include "cli/table.h"
#include "report/decision-json.h"
#include "report/decision-text.h"
#include "report/host-json.h"

static void write_group(const char *name, const char *heading, const struct reasons *reasons,
                        struct buffer *out)
{
    if (reasons->count)
        buffer_printf(out, "\n%s%s%s %s:\n", cli_bold(), PRINTABLE(name), cli_plain(), heading);
    FOR_EACH_REASON(reason, reasons)
        report_write_reason(reason, out);
}

static void write_notes(const struct domain_row *row, struct buffer *out)
{
    const struct audit *audit = &row->audit;
    bool lost = audit->tier == TIER_PEBS && audit->next_start == START_ALLOWED;

    if (*row->error.message)
        buffer_printf(out, "\n%s: %s\n", PRINTABLE(row->name), row->error.message);
    if (row->fixed)
        buffer_printf(out, "\n%s was translated and defined again.\n", PRINTABLE(row->name));

    write_group(row->name, "was degraded", &audit->reasons, out);
    if (audit->translated && (lost || audit->next_start == START_REFUSED))
        write_group(row->name,
                    lost ? "will start with less than it asks for"
                         : "will be refused at its next start",
                    &audit->start_reasons, out);
    write_group(row->name, "needs attention", &audit->trouble, out);
}

void domains_write_text(const struct domain_row *rows, size_t count, struct buffer *out)
{
    struct table table = { 0 };

    TABLE_ROW(&table, "NAME", "STATE", "ASKED", "GRANTED", "NEXT START", "");
    for (size_t i = 0; i < count; i++) {
        const struct audit *audit = &rows[i].audit;

        TABLE_ROW(&table, rows[i].name, rows[i].active ? "active" : "inactive",
                  requests_describe(&audit->requests, (char[256]){ 0 }),
                  audit->translated ? tier_names[audit->tier] : "-",
                  next_start_names[audit->next_start],
                  audit->source != SOURCE_LIVE ? "(decided from a file)" : "");
    }
    table_write_text(&table, out);
    for (size_t i = 0; i < count; i++)
        write_notes(&rows[i], out);
}

void domains_write_json(const struct domain_row *rows, size_t count, const struct verdict *verdict,
                        struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    report_add_host(&json, json.root, verdict);

    json_object *list = json_add_array(&json, json.root, "domains");
    for (const struct domain_row *row = rows; row < rows + count; row++) {
        const struct audit *audit = &row->audit;
        json_object *item = json_add_object(&json, list, NULL);

        json_add_string(&json, item, "name", row->name);
        json_add_string(&json, item, "uuid", row->uuid);
        json_add_bool(&json, item, "active", row->active);
        report_add_requests(&json, item, &audit->requests, audit->outcomes);
        json_add_string(&json, item, "tier", audit->translated ? tier_names[audit->tier] : NULL);
        json_add_string(&json, item, "source",
                        audit->translated ? source_names[audit->source] : NULL);
        report_add_reasons(&json, item, "reasons", &audit->reasons);
        json_add_string(&json, item, "next_start", next_start_names[audit->next_start]);
        report_add_reasons(&json, item, "start_reasons", &audit->start_reasons);
        report_add_reasons(&json, item, "trouble", &audit->trouble);
        json_object *suppressed = json_add_object(&json, item, "suppressed");
        for (size_t i = 0; i < LOSS_COUNT; i++)
            if (row->losses.known[i])
                json_add_number(&json, suppressed, loss_causes[i].statistic,
                                row->losses.entries[i]);
        json_add_bool(&json, item, "fixed", row->fixed);
        json_add_string(&json, item, "error", *row->error.message ? row->error.message : NULL);
    }
    json_finish(&json, out);
}
