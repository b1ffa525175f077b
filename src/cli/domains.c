/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/domains.h"

#include "base/text.h"
#include "cli/domains-fix.h"
#include "cli/libvirt-daemon.h"
#include "cli/module.h"
#include "cli/planning.h"

struct domains_context {
    virConnect *connection;
    const struct context *forecast;
    const struct context *defining; /* for --fix, or NULL; it differs under a dry run */
    bool has_shim;
};

static int audit_stored(const struct domains_context *context, struct domain_row *row)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };

    int r = connection_fetch_domain(row->handle, VIR_DOMAIN_XML_INACTIVE, &domain, &row->error);
    if (r == 0)
        domain_audit(&domain, context->forecast, context->has_shim, &row->audit);
    return r;
}

static int audit_running(const struct domains_context *context, struct domain_row *row)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };

    int r = connection_fetch_domain(row->handle, 0, &domain, &row->error);
    if (r < 0)
        return r;
    row->running_tier = domain.record.tier;
    domain_audit_running(&domain, context->forecast, &row->audit);
    return 0;
}

static int examine(const struct domains_context *context, virDomain *handle, struct domain_row *row)
{
    const char *name = virDomainGetName(handle);

    row->handle = handle;
    snprintf(row->name, sizeof(row->name), "%s", name ? name : "");
    virDomainGetUUIDString(handle, row->uuid);
    row->active = virDomainGetID(handle) != (unsigned)-1;

    int r = audit_stored(context, row);
    if (r == 0 && context->defining && row->audit.define_helps &&
        virDomainIsPersistent(handle) == 1) {
        r = domains_fix(context->defining, handle, &row->error);
        row->fixed = r == 0;
        if (row->fixed)
            r = audit_stored(context, row);
    }
    return r == 0 && row->active ? audit_running(context, row) : r;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(virDomainGetName(*(virDomain *const *)a),
                  virDomainGetName(*(virDomain *const *)b));
}

/* All of them, or the one that is named. Returns how many there are. */
static int list_domains(virConnect *connection, const char *name, virDomain ***handles)
{
    if (!name)
        return virConnectListAllDomains(connection, handles, 0);

    *handles = calloc(1, sizeof(virDomain *));
    if (*handles)
        **handles = virDomainLookupByName(connection, name)
                        ?: virDomainLookupByUUIDString(connection, name);
    return *handles && **handles ? 1 : -1;
}

/* Only on stock KVM, which counts no losses, and only where the guest is on this very host. */
static bool suspects_perf_users(const struct domains_report *report)
{
    const struct domain_row *row = report->rows;

    return report->in_full && report->count && report->host->source == SOURCE_LIVE && row->active &&
           row->running_tier == TIER_PEBS && !row->losses.known[0];
}

static int report_domains(const struct domains_context *context, const char *name, bool json)
{
    AUTO_FREE virDomain **handles = NULL;
    AUTO_BUFFER out = { 0 };
    struct perf_users users;
    int status = EXIT_YES;

    int total = list_domains(context->connection, name, &handles);
    if (total < 0 && name)
        return cli_fail("no domain is named '%s'; 'pebsprobe domains' lists them", name);
    if (total < 0)
        return cli_fail("cannot list the domains: %s", virGetLastErrorMessage());
    qsort(handles, (size_t)total, sizeof(virDomain *), compare_names);

    AUTO_FREE struct domain_row *rows = calloc((size_t)total + 1, sizeof(*rows));
    struct domains_report report = { &context->forecast->host, rows, .in_full = name };
    for (int i = 0; rows && i < total; i++) {
        struct domain_row *row = memset(&rows[report.count], 0, sizeof(*rows));
        int r = examine(context, handles[i], row);

        /* One that was undefined meanwhile is simply gone. */
        if (r == -ENOENT)
            continue;
        report.count++;
        if (r < 0 || row->audit.next_start == START_REFUSED || row->audit.runs_barred)
            status = EXIT_NO;
        if (row->audit.sees_format_0 && (name || row->audit.translated) &&
            !reasons_contain(&row->audit.trouble, REASON_NEEDS_POWER_CYCLE))
            reasons_add(&row->audit.trouble, REASON_FORMAT_0);
    }
    domains_watch_losses(rows, report.count);
    for (int i = 0; i < total; i++)
        virDomainFree(handles[i]);
    if (!rows)
        return cli_fail("out of memory");

    if (suspects_perf_users(&report)) {
        users = perf_users_find();
        report.perf_users = &users;
        if (users.count)
            reasons_add_detail(&rows->audit.trouble, REASON_PERF_USERS, "%s",
                               perf_users_describe(&users, (char[256]){ 0 }));
    }
    (json ? domains_write_json : domains_write_text)(&report, &out);
    return cli_print(&out, status);
}

int module_domains(const struct invocation *call)
{
    CLEANUP(context_clear) struct context forecast = { 0 }, defining = { 0 };
    bool fix = call->option[OPTION_FIX] != NULL;
    struct error error;

    /* Standard input can be read only once. */
    bool same_host = call->option[OPTION_FROM] != NULL;
    if ((fix && planning_load(call, CONTEXT_DEFINE, &defining, &error) < 0) ||
        (!(fix && same_host) && planning_load(call, CONTEXT_FORECAST, &forecast, &error) < 0))
        return cli_fail("%s", error.message);
    if (fix && virEventRegisterDefaultImpl() < 0)
        return cli_fail("%s", virGetLastErrorMessage());

    CLEANUP(connection_release) virConnect *connection = connection_open(call, fix, &error);
    if (!connection)
        return cli_fail("%s", error.message);
    if (connection_is_remote(connection) && !call->option[OPTION_FROM])
        return cli_fail("the domains are on another host; give its capture with --from");

    /* Of another host's daemon nothing can be seen, and it is taken to be set up as usual. */
    bool has_shim = connection_is_remote(connection) || libvirt_daemon_find().has_shim != STATE_NO;
    const struct domains_context context = { connection, fix && same_host ? &defining : &forecast,
                                             fix ? &defining : NULL, has_shim };
    return report_domains(&context, call->argument_count ? call->arguments[0] : NULL,
                          call->option[OPTION_JSON]);
}
