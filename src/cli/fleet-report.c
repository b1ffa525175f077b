/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/fleet-report.h"

#include "base/text.h"
#include "cli/table.h"
#include "report/host-json.h"

#define NUMBER(value) text_format((char[24]){ 0 }, 24, "%zu", (size_t)(value))
#define FORMAT(value) format_name(value, (char[16]){ 0 })
#define STATE(member, capability) state_names[(member)->state[CAPABILITY_##capability]]

static const char *basis_of(const struct member *member)
{
    return member->measured ? "measured" : "predicted";
}

static bool is_adaptive(const struct pool *pool)
{
    return pool->example.key.value[POOL_CAPABILITIES] & PERF_CAP_BASELINE;
}

static void write_hosts(const struct fleet *fleet, bool with_domain, struct buffer *out)
{
    struct table table = { 0 };

    if (with_domain)
        TABLE_ROW(&table, "HOST", "DOMAIN", "TIER", "POOL", "CPU", "KERNEL", "REASON");
    else
        TABLE_ROW(&table, "HOST", "PEBS", "ADAPTIVE", "LBR", "POOL", "CPU", "KERNEL", "BASIS",
                  "REASON");

    for (size_t i = 0; i < fleet->member_count; i++) {
        const struct member *host = &fleet->members[i];
        const char *pool = NUMBER(host->pool);

        if (with_domain)
            TABLE_ROW(&table, host->name, outcome_names[host->outcome], tier_names[host->tier],
                      pool, host->cpu, host->kernel, reason_name(host->domain_reason));
        else
            TABLE_ROW(&table, host->name, host->unsafe ? "UNSAFE" : STATE(host, PEBS),
                      STATE(host, PEBS_ADAPTIVE), STATE(host, LBR), pool, host->cpu, host->kernel,
                      basis_of(host), reason_name(host->first_reason[CAPABILITY_PEBS]));
    }
    table_write_text(&table, out);
}

static void write_text(const struct fleet *fleet, const struct analysis *analysis, bool with_domain,
                       struct buffer *out)
{
    struct table table = { 0 };
    size_t hosts[STATE_COUNT] = { 0 };

    write_hosts(fleet, with_domain, out);

    buffer_puts(out, "\n");
    TABLE_ROW(&table, "POOL", "HOSTS", "CPU", "PEBS FORMAT", "LBR FORMAT", "ADAPTIVE", "NESTED");
    for (const struct pool *pool = analysis->pools; pool < analysis->pools + analysis->pool_count;
         pool++)
        TABLE_ROW(&table, NUMBER(pool->example.pool), NUMBER(pool->hosts), pool->example.cpu,
                  FORMAT(pool->example.pebs_format), FORMAT(pool->example.lbr_format),
                  is_adaptive(pool) ? "yes" : "no", pool->example.nested ? "yes" : "no");
    table_write_text(&table, out);

    if (analysis->blocker_count) {
        buffer_puts(out, "\n");
        TABLE_ROW(&table, "FREES", "AFFECTS", "BLOCKER", "FIX");
    }
    for (const struct blocker *blocker = analysis->blockers;
         blocker < analysis->blockers + analysis->blocker_count; blocker++)
        TABLE_ROW(&table, NUMBER(blocker->frees), NUMBER(blocker->affects),
                  reason_definitions[blocker->reason].id, reason_definitions[blocker->reason].fix);
    table_write_text(&table, out);

    for (size_t i = 0; i < fleet->member_count; i++)
        hosts[fleet->members[i].state[CAPABILITY_PEBS]]++;
    buffer_printf(out, "\nPEBS: %zu yes, %zu no, %zu unknown; %zu unreadable.\n", hosts[STATE_YES],
                  hosts[STATE_NO], hosts[STATE_UNKNOWN], fleet->problem_count);
}

/* Columns keep their places, so capabilities from this one on come last. */
#define FIRST_TRAILING_CAPABILITY (CAPABILITY_PEBS_VIA_PT + 1)

static void add_csv_row(struct table *table, const char *const leading[static 10],
                        const char *const states[static CAPABILITY_COUNT], const char *reason,
                        const char *const *domain)
{
    const char *cells[TABLE_COLUMNS_MAX];
    size_t count = 0;

    _Static_assert(10 + CAPABILITY_COUNT + 1 + 3 <= TABLE_COLUMNS_MAX, "the row must fit");
    while (count < 10)
        cells[count++] = *leading++;
    for (size_t i = 0; i < FIRST_TRAILING_CAPABILITY; i++)
        cells[count++] = states[i];
    cells[count++] = reason;
    for (size_t i = 0; domain && i < 3; i++)
        cells[count++] = domain[i];
    for (size_t i = FIRST_TRAILING_CAPABILITY; i < CAPABILITY_COUNT; i++)
        cells[count++] = states[i];
    table_add_row(table, cells, count);
}

static void write_csv(const struct fleet *fleet, bool with_domain, struct buffer *out)
{
    struct table table = { 0 };

    add_csv_row(&table,
                (const char *[]){ "host", "file", "class", "cpu", "kernel", "unsafe", "basis",
                                  "pool", "pebs_format", "lbr_format" },
                capability_names, "reason",
                with_domain ? (const char *[]){ "outcome", "tier", "domain_reason" } : NULL);
    for (size_t i = 0; i < fleet->member_count; i++) {
        const struct member *host = &fleet->members[i];
        const char *const domain[] = { outcome_names[host->outcome], tier_names[host->tier],
                                       reason_name(host->domain_reason) };
        const char *states[CAPABILITY_COUNT];

        FOR_EACH_CAPABILITY(capability)
            states[capability] = state_names[host->state[capability]];
        add_csv_row(&table,
                    (const char *[]){ host->name, host->path, host_class_names[host->class],
                                      host->cpu, host->kernel, host->unsafe ? "yes" : "no",
                                      basis_of(host), NUMBER(host->pool), FORMAT(host->pebs_format),
                                      FORMAT(host->lbr_format) },
                    states, reason_name(host->first_reason[CAPABILITY_PEBS]),
                    with_domain ? domain : NULL);
    }
    table_write_csv(&table, out);
}

static void add_format(struct json_builder *json, json_object *parent, const char *key, int format)
{
    if (format < 0)
        json_add_string(json, parent, key, NULL);
    else
        json_add_number(json, parent, key, (uint64_t)format);
}

static void add_host(struct json_builder *json, json_object *list, const struct member *host,
                     bool with_domain)
{
    json_object *item = json_object_new_object();

    json_add_string(json, item, "name", host->name);
    json_add_string(json, item, "file", host->path);
    json_add_string(json, item, "class", host_class_names[host->class]);
    json_add_string(json, item, "cpu", host->cpu);
    json_add_string(json, item, "kernel", *host->kernel ? host->kernel : NULL);
    json_add_bool(json, item, "unsafe", host->unsafe);
    json_add_string(json, item, "basis", basis_of(host));
    json_add_number(json, item, "pool", host->pool);

    json_object *states = json_add_object(json, item, "capabilities");
    FOR_EACH_CAPABILITY(capability)
        json_add_string(json, states, capability_names[capability],
                        state_names[host->state[capability]]);

    json_object *blockers = json_add_array(json, item, "blockers");
    for (size_t i = 0; i < host->blocker_count; i++)
        json_add_string(json, blockers, NULL, reason_name(host->blockers[i]));

    if (with_domain) {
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

static void write_json(const struct fleet *fleet, const struct analysis *analysis, bool with_domain,
                       struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    json_object *list = json_add_array(&json, json.root, "hosts");
    for (size_t i = 0; i < fleet->member_count; i++)
        add_host(&json, list, &fleet->members[i], with_domain);

    list = json_add_array(&json, json.root, "pools");
    for (const struct pool *pool = analysis->pools; pool < analysis->pools + analysis->pool_count;
         pool++) {
        json_object *item = json_add_object(&json, list, NULL);

        json_add_number(&json, item, "pool", pool->example.pool);
        json_add_number(&json, item, "hosts", pool->hosts);
        json_add_string(&json, item, "cpu", pool->example.cpu);
        add_format(&json, item, "pebs_format", pool->example.pebs_format);
        add_format(&json, item, "lbr_format", pool->example.lbr_format);
        json_add_bool(&json, item, "adaptive", is_adaptive(pool));
        json_add_bool(&json, item, "nested", pool->example.nested);
    }

    list = json_add_array(&json, json.root, "blockers");
    for (const struct blocker *blocker = analysis->blockers;
         blocker < analysis->blockers + analysis->blocker_count; blocker++) {
        json_object *item = json_add_object(&json, list, NULL);

        json_add_string(&json, item, "id", reason_definitions[blocker->reason].id);
        json_add_number(&json, item, "frees", blocker->frees);
        json_add_number(&json, item, "affects", blocker->affects);
        json_add_string(&json, item, "fix", reason_definitions[blocker->reason].fix);
    }
    add_problems(&json, json_add_array(&json, json.root, "unreadable"), fleet);
    json_finish(&json, out);
}

void fleet_write(const struct fleet *fleet, const struct analysis *analysis, bool with_domain,
                 enum fleet_style style, struct buffer *out)
{
    if (style == FLEET_JSON)
        write_json(fleet, analysis, with_domain, out);
    else if (style == FLEET_CSV)
        write_csv(fleet, with_domain, out);
    else
        write_text(fleet, analysis, with_domain, out);
}

static void add_difference_row(const struct difference *difference, void *table)
{
    TABLE_ROW(table, difference->host, difference->what, difference->old, difference->new,
              difference->reason);
}

static void add_difference_json(const struct difference *difference, void *data)
{
    struct json_builder *json = data;
    json_object *item = json_object_new_object();

    json_add_string(json, item, "host", difference->host);
    json_add_string(json, item, "what", difference->what);
    json_add_string(json, item, "old", difference->old);
    json_add_string(json, item, "new", difference->new);
    json_add_string(json, item, "reason", difference->reason);
    json_append_line(json, json_object_object_get(json->root, "changes"), item);
}

void fleet_write_difference(struct fleet *before, struct fleet *after, enum fleet_style style,
                            struct buffer *out)
{
    struct table table = { 0 };

    if (style == FLEET_JSON) {
        struct json_builder json = json_begin(REPORT_SCHEMA);

        json_add_array(&json, json.root, "changes");
        fleet_compare(before, after, add_difference_json, &json);

        json_object *list = json_add_array(&json, json.root, "unreadable");
        add_problems(&json, list, before);
        add_problems(&json, list, after);
        json_finish(&json, out);
        return;
    }

    if (style == FLEET_CSV)
        TABLE_ROW(&table, "host", "what", "old", "new", "reason");
    else
        TABLE_ROW(&table, "HOST", "WHAT", "OLD", "NEW", "REASON");
    fleet_compare(before, after, add_difference_row, &table);
    (style == FLEET_CSV ? table_write_csv : table_write_text)(&table, out);
}
