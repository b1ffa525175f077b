/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/metrics-libvirt.h"

#include "report/metrics.h"

#define FOR_EACH_ROW(row, survey)                                                               \
    for (const struct domain_row *row = (survey)->rows; row < (survey)->rows + (survey)->count; \
         row++)

static uint64_t is_refused(const struct domain_row *row)
{
    return row->audit.next_start == START_REFUSED;
}

static uint64_t is_movable(const struct domain_row *row)
{
    return row->audit.movable;
}

static uint64_t locked_now(const struct domain_row *row)
{
    return row->active ? row->audit.locked_bytes : 0;
}

static const struct gauge {
    const char *name, *help;
    uint64_t (*read)(const struct domain_row *row);
} gauges[] = {
    { "domain_start_refused", "Whether the domain's next start would be refused.", is_refused },
    { "domain_movable", "Whether it can be saved and moved with all that it has.", is_movable },
    { "domain_locked_bytes", "The memory that it locks now.", locked_now },
};

static bool has_request(const struct domain_row *row)
{
    return requests_named(&row->audit.requests);
}

/* A rate needs the zeros, but only of the guests that can be expected to profile. */
static void write_losses(const struct domain_row *row, const char *name, struct buffer *out)
{
    for (size_t i = 0; i < LOSS_COUNT; i++)
        if (row->losses.known[i] && (has_request(row) || row->losses.entries[i]))
            metric_write(
                name,
                LABELS("domain", row->name, "reason", reason_definitions[loss_causes[i].reason].id),
                row->losses.entries[i], out);
}

void metrics_write_domains(const struct survey *survey, struct buffer *out)
{
    static const char losses[] = "domain_suppressed_entries_total";

    metric_begin("libvirt_up", "Whether libvirt could be asked for its domains.", out);
    metric_write("libvirt_up", NULL, survey != NULL, out);
    if (!survey)
        return;

    FOR_EACH(gauge, gauges) {
        metric_begin(gauge->name, gauge->help, out);
        FOR_EACH_ROW(row, survey)
            if (has_request(row))
                metric_write(gauge->name, LABELS("domain", row->name), gauge->read(row), out);
    }
    metric_begin(losses, "VM entries of a guest at which a part of the PMU was withheld.", out);
    FOR_EACH_ROW(row, survey)
        write_losses(row, losses, out);
}

void metrics_write_checks(const struct check_results *results, struct buffer *out)
{
    metric_begin("doctor_check", "1 for the state that a check is in, and 0 for the others.", out);
    for (size_t i = 0; i < results->count; i++)
        for (enum state state = 0; state < STATE_COUNT; state++)
            metric_write("doctor_check",
                         LABELS("check", results->item[i].id, "state", state_names[state]),
                         results->item[i].state == state, out);
}
