/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/fleet.h"

#include "base/text.h"
#include "report/host-json.h"
#include "report/table.h"

#define NUMBER(value) text_format((char[24]){ 0 }, 24, "%zu", (size_t)(value))
#define STATE(member, capability) state_names[(member)->state[CAPABILITY_##capability]]

static bool is_adaptive(const struct likeness *pool)
{
    return pool->key.value[POOL_CAPABILITIES] & PERF_CAP_BASELINE;
}

/* NULL for a pool without our QEMU. */
static const char *qemu_name(const struct likeness *pool, char out[static 16])
{
    if (pool->qemu == QEMU_UNREAD)
        return "unknown";
    return pool->qemu ? text_format(out, 16, "%u.%u", pool->qemu / 100, pool->qemu % 100) : NULL;
}

static void write_hosts(const struct fleet *fleet, struct fleet_question question,
                        struct buffer *out)
{
    struct table table = { 0 };

    if (question.candidate)
        TABLE_ROW(&table, "HOST", "DOMAIN", "TIER", "POOL", "CPU", "KERNEL", "REASON");
    else if (question.goal)
        TABLE_ROW(&table, "HOST", "WORKS", "POOL", "CPU", "KERNEL", "BASIS", "REASON");
    else
        TABLE_ROW(&table, "HOST", "PEBS", "ADAPTIVE", "LBR", "POOL", "CPU", "KERNEL", "BASIS",
                  "REASON");

    for (size_t i = 0; i < fleet->member_count; i++) {
        const struct member *host = &fleet->members[i];
        const char *pool = POOL_ID(&host->likeness);

        if (question.candidate)
            TABLE_ROW(&table, host->name, outcome_names[host->outcome], tier_names[host->tier],
                      pool, host->likeness.cpu, host->kernel, reason_name(host->domain_reason));
        else if (question.goal)
            TABLE_ROW(&table, host->name, state_names[host->goal_state], pool, host->likeness.cpu,
                      host->kernel, member_basis(host), reason_name(member_blocker(host)));
        else
            TABLE_ROW(&table, host->name, host->unsafe ? "UNSAFE" : STATE(host, PEBS),
                      STATE(host, PEBS_ADAPTIVE), STATE(host, LBR), pool, host->likeness.cpu,
                      host->kernel, member_basis(host), reason_name(member_blocker(host)));
    }
    table_write_text(&table, out);
}

static void write_pools(const struct analysis *analysis, struct buffer *out)
{
    struct table table = { 0 };

    TABLE_ROW(&table, "POOL", "HOSTS", "CPU", "PEBS FORMAT", "LBR FORMAT", "ADAPTIVE", "NESTED",
              "OUR QEMU");
    for (size_t i = 0; i < analysis->pool_count; i++) {
        const struct likeness *pool = &analysis->pools[i].likeness;

        TABLE_ROW(&table, POOL_ID(pool), NUMBER(analysis->pools[i].hosts), pool->cpu,
                  FORMAT_NAME(pool->pebs_format), FORMAT_NAME(pool->lbr_format),
                  is_adaptive(pool) ? "yes" : "no", pool->nested ? "yes" : "no",
                  qemu_name(pool, (char[16]){ 0 }) ?: "no");
    }
    buffer_puts(out, "\n");
    table_write_text(&table, out);
}

static void write_tallies(const struct tallies *tallies, bool blockers, struct buffer *out)
{
    struct table table = { 0 };

    if (!tallies->count)
        return;
    if (blockers)
        TABLE_ROW(&table, "FREES", "AFFECTS", "BLOCKER", "FIX");
    else
        TABLE_ROW(&table, "AFFECTS", "WARNING", "FIX");
    for (size_t i = 0; i < tallies->count; i++) {
        const struct tally *tally = &tallies->item[i];
        const char *id = reason_definitions[tally->reason].id;

        if (blockers)
            TABLE_ROW(&table, NUMBER(tally->frees), NUMBER(tally->affects), id, tally->fix);
        else
            TABLE_ROW(&table, NUMBER(tally->affects), id, tally->fix);
    }
    buffer_puts(out, "\n");
    table_write_text(&table, out);
}

static void write_domain_totals(const struct analysis *analysis, const struct candidate *candidate,
                                struct buffer *out)
{
    static const char *const conclusions[STATE_COUNT][2] = {
        [STATE_YES] = { "can run", "can move live" },
        [STATE_NO] = { "can run on no host", "can move live to no host" },
        [STATE_UNKNOWN] = { "is not known to run on any host",
                            "is not known to move live to any host" },
    };

    buffer_printf(out, "\n'%s' %s: ", PRINTABLE(candidate->guest.name),
                  conclusions[analysis->has_place][candidate->running]);
    for (enum outcome outcome = 0; outcome < OUTCOME_REFUSED; outcome++)
        if (analysis->outcomes[outcome])
            buffer_printf(out, "%zu %s, ", analysis->outcomes[outcome], outcome_names[outcome]);
    buffer_printf(out, "%zu refused", analysis->outcomes[OUTCOME_REFUSED]);
    if (analysis->takers[STATE_UNKNOWN])
        buffer_printf(out, " (%zu for lack of facts)", analysis->takers[STATE_UNKNOWN]);
}

static void write_text(const struct fleet *fleet, const struct analysis *analysis,
                       struct fleet_question question, struct buffer *out)
{
    write_hosts(fleet, question, out);
    write_pools(analysis, out);
    write_tallies(&fleet->blockers, true, out);
    write_tallies(&fleet->warnings, false, out);

    if (question.candidate)
        write_domain_totals(analysis, question.candidate, out);
    else
        buffer_printf(out, "\n%s: %zu yes, %zu no, %zu unknown", question.goal ?: "PEBS",
                      analysis->hosts[STATE_YES], analysis->hosts[STATE_NO],
                      analysis->hosts[STATE_UNKNOWN]);
    buffer_printf(out, "; %zu unreadable.\n", fleet->problem_count);
}

/* Columns keep their places, so those of each release come after the capabilities that it had. */
#define LEADING_COLUMNS 10
#define DOMAIN_COLUMNS 3
#define LATER_COLUMNS 3

struct csv_row {
    const char *leading[LEADING_COLUMNS], *reason, *domain[DOMAIN_COLUMNS], *later[LATER_COLUMNS];
    const char *works;
};

static void add_csv_row(struct table *table, const struct csv_row *row,
                        const char *const states[static CAPABILITY_COUNT],
                        struct fleet_question question)
{
    const char *cells[sizeof(*row) / sizeof(row->reason) + CAPABILITY_COUNT];
    size_t count = 0;

    _Static_assert(ARRAY_SIZE(cells) <= TABLE_COLUMNS_MAX, "the row must fit");
    FOR_EACH(cell, row->leading)
        cells[count++] = *cell;
    FOR_EACH_CAPABILITY(capability) {
        cells[count++] = states[capability];
        if (capability == CAPABILITY_PEBS_VIA_PT) {
            cells[count++] = row->reason;
            for (size_t i = 0; question.candidate && i < DOMAIN_COLUMNS; i++)
                cells[count++] = row->domain[i];
        } else if (capability == CAPABILITY_TOPDOWN) {
            FOR_EACH(cell, row->later)
                cells[count++] = *cell;
        }
    }
    if (question.goal)
        cells[count++] = row->works;
    table_add_row(table, cells, count);
}

static void write_csv(const struct fleet *fleet, struct fleet_question question, struct buffer *out)
{
    static const struct csv_row heading = {
        { "host", "file", "class", "cpu", "kernel", "unsafe", "basis", "pool", "pebs_format",
          "lbr_format" },
        "reason",
        { "outcome", "tier", "domain_reason" },
        { "pool_id", "qemu", "warnings" },
        "works",
    };
    struct table table = { 0 };
    AUTO_BUFFER warnings = { 0 };

    add_csv_row(&table, &heading, capability_names, question);
    for (size_t i = 0; i < fleet->member_count; i++) {
        const struct member *host = &fleet->members[i];
        const struct likeness *pool = &host->likeness;
        const char *states[CAPABILITY_COUNT];

        FOR_EACH_CAPABILITY(capability)
            states[capability] = state_names[host->state[capability]];
        buffer_truncate(&warnings, 0);
        for (size_t n = 0; n < host->warnings.count; n++)
            buffer_printf(&warnings, "%s%s", n ? " " : "", reason_name(host->warnings.code[n]));

        const struct csv_row row = {
            { host->name, host->path, host_class_names[host->class], pool->cpu, host->kernel,
              host->unsafe ? "yes" : "no", member_basis(host), NUMBER(host->pool),
              FORMAT_NAME(pool->pebs_format), FORMAT_NAME(pool->lbr_format) },
            reason_name(member_blocker(host)),
            { outcome_names[host->outcome], tier_names[host->tier],
              reason_name(host->domain_reason) },
            { POOL_ID(pool), host->qemu, buffer_text(&warnings) },
            state_names[host->goal_state],
        };
        add_csv_row(&table, &row, states, question);
    }
    out->failed |= warnings.failed;
    table_write_csv(&table, out);
}

static void add_format(struct json_builder *json, json_object *parent, const char *key, int format)
{
    if (format < 0)
        json_add_string(json, parent, key, NULL);
    else
        json_add_number(json, parent, key, (uint64_t)format);
}

static void add_codes(struct json_builder *json, json_object *parent, const char *key,
                      const struct reason_codes *codes)
{
    json_object *list = json_add_array(json, parent, key);

    for (size_t i = 0; i < codes->count; i++)
        json_add_string(json, list, NULL, reason_name(codes->code[i]));
}

static void add_host(struct json_builder *json, json_object *list, const struct member *host,
                     struct fleet_question question)
{
    json_object *item = json_object_new_object();

    json_add_string(json, item, "name", host->name);
    json_add_string(json, item, "file", host->path);
    json_add_string(json, item, "class", host_class_names[host->class]);
    json_add_string(json, item, "cpu", host->likeness.cpu);
    json_add_string(json, item, "kernel", *host->kernel ? host->kernel : NULL);
    json_add_bool(json, item, "unsafe", host->unsafe);
    json_add_string(json, item, "basis", member_basis(host));
    json_add_number(json, item, "pool", host->pool);
    json_add_string(json, item, "pool_id", POOL_ID(&host->likeness));
    json_add_string(json, item, "qemu", *host->qemu ? host->qemu : NULL);

    json_object *states = json_add_object(json, item, "capabilities");
    FOR_EACH_CAPABILITY(capability)
        json_add_string(json, states, capability_names[capability],
                        state_names[host->state[capability]]);

    add_codes(json, item, "blockers", &host->blockers);
    add_codes(json, item, "reasons", &host->reasons);
    add_codes(json, item, "warnings", &host->warnings);

    if (question.goal)
        json_add_string(json, item, "works", state_names[host->goal_state]);
    if (question.candidate) {
        json_object *domain = json_add_object(json, item, "domain");

        json_add_string(json, domain, "outcome", outcome_names[host->outcome]);
        json_add_string(json, domain, "tier", tier_names[host->tier]);
        json_add_string(json, domain, "reason", reason_name(host->domain_reason));
    }
    json_append_line(json, list, item);
}

static void add_problems(struct json_builder *json, json_object *list, const struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->problem_count; i++) {
        json_object *item = json_add_object(json, list, NULL);

        json_add_string(json, item, "file", fleet->problems[i].path);
        json_add_string(json, item, "message", fleet->problems[i].message);
    }
}

static void add_pools(struct json_builder *json, const struct analysis *analysis)
{
    json_object *list = json_add_array(json, json->root, "pools");

    for (size_t i = 0; i < analysis->pool_count; i++) {
        const struct likeness *pool = &analysis->pools[i].likeness;
        json_object *item = json_add_object(json, list, NULL);

        json_add_number(json, item, "pool", i + 1);
        json_add_string(json, item, "pool_id", POOL_ID(pool));
        json_add_number(json, item, "hosts", analysis->pools[i].hosts);
        json_add_string(json, item, "cpu", pool->cpu);
        add_format(json, item, "pebs_format", pool->pebs_format);
        add_format(json, item, "lbr_format", pool->lbr_format);
        json_add_bool(json, item, "adaptive", is_adaptive(pool));
        json_add_bool(json, item, "nested", pool->nested);
        json_add_string(json, item, "qemu", qemu_name(pool, (char[16]){ 0 }));
    }
}

static void add_tallies(struct json_builder *json, const struct tallies *tallies, bool blockers)
{
    json_object *list = json_add_array(json, json->root, blockers ? "blockers" : "warnings");

    for (size_t i = 0; i < tallies->count; i++) {
        const struct tally *tally = &tallies->item[i];
        json_object *item = json_add_object(json, list, NULL);

        json_add_string(json, item, "id", reason_definitions[tally->reason].id);
        if (blockers)
            json_add_number(json, item, "frees", tally->frees);
        json_add_number(json, item, "affects", tally->affects);
        json_add_string(json, item, "fix", tally->fix);
    }
}

static void write_json(const struct fleet *fleet, const struct analysis *analysis,
                       struct fleet_question question, struct buffer *out)
{
    const struct candidate *candidate = question.candidate;
    struct json_builder json = json_begin(REPORT_SCHEMA);

    if (question.goal)
        json_add_string(&json, json.root, "for", question.goal);
    if (candidate) {
        json_object *domain = json_add_object(&json, json.root, "domain");

        json_add_string(&json, domain, "name", candidate->guest.name);
        json_add_bool(&json, domain, "running", candidate->running);
        json_add_string(&json, domain, "state", state_names[analysis->has_place]);
    }

    json_object *list = json_add_array(&json, json.root, "hosts");
    for (size_t i = 0; i < fleet->member_count; i++)
        add_host(&json, list, &fleet->members[i], question);

    add_pools(&json, analysis);
    add_tallies(&json, &fleet->blockers, true);
    add_tallies(&json, &fleet->warnings, false);
    add_problems(&json, json_add_array(&json, json.root, "unreadable"), fleet);
    json_finish(&json, out);
}

void fleet_write(const struct fleet *fleet, const struct analysis *analysis,
                 struct fleet_question question, enum fleet_style style, struct buffer *out)
{
    if (style == FLEET_JSON)
        write_json(fleet, analysis, question, out);
    else if (style == FLEET_CSV)
        write_csv(fleet, question, out);
    else
        write_text(fleet, analysis, question, out);
}

static void add_difference_row(const struct difference *difference, void *table)
{
    TABLE_ROW(table, difference->host->name, difference->what, difference->old, difference->new,
              difference->reason, difference->host->path);
}

static void add_difference_json(const struct difference *difference, void *data)
{
    struct json_builder *json = data;
    json_object *item = json_object_new_object();

    json_add_string(json, item, "host", difference->host->name);
    json_add_string(json, item, "what", difference->what);
    json_add_string(json, item, "old", difference->old);
    json_add_string(json, item, "new", difference->new);
    json_add_string(json, item, "reason", difference->reason);
    json_add_string(json, item, "file", difference->host->path);
    json_append_line(json, json_object_object_get(json->root, "changes"), item);
}

void fleet_write_comparison(const struct comparison *comparison, const struct fleet *before,
                            const struct fleet *after, enum fleet_style style, struct buffer *out)
{
    struct table table = { 0 };

    if (style == FLEET_JSON) {
        struct json_builder json = json_begin(REPORT_SCHEMA);

        json_add_array(&json, json.root, "changes");
        comparison_visit(comparison, add_difference_json, &json);

        json_object *list = json_add_array(&json, json.root, "unreadable");
        add_problems(&json, list, before);
        add_problems(&json, list, after);
        json_finish(&json, out);
        return;
    }

    if (style == FLEET_CSV)
        TABLE_ROW(&table, "host", "what", "old", "new", "reason", "file");
    else
        TABLE_ROW(&table, "HOST", "WHAT", "OLD", "NEW", "REASON", "FILE");
    comparison_visit(comparison, add_difference_row, &table);
    (style == FLEET_CSV ? table_write_csv : table_write_text)(&table, out);
}
