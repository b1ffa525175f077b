/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domains/survey.h"

#include <stdio.h>

#include "domains/daemon.h"
#include "domains/redefine.h"

struct domains_context {
    const struct context *forecast, *defining;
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
    row->active = handle_is_active(handle);

    int r = audit_stored(context, row);
    if (r == 0 && context->defining && row->audit.define_helps &&
        virDomainIsPersistent(handle) == 1) {
        r = domains_redefine(context->defining, handle, &(struct edit){ 0 }, &row->refusal,
                             &row->error);
        row->fixed = r == 0;
        if (row->fixed)
            r = audit_stored(context, row);
    }
    return r == 0 && row->active ? audit_running(context, row) : r;
}

/* Only on stock KVM, which counts no losses, and only where the guest is on this very host. */
static bool suspects_perf_users(const struct survey *survey)
{
    const struct domain_row *row = survey->rows;

    return survey->in_full && survey->count && survey->host->source == SOURCE_LIVE && row->active &&
           row->running_tier == TIER_PEBS && !row->losses.known[0];
}

static void add_row(const struct domains_context *context, virDomain *handle, struct survey *survey)
{
    struct domain_row *row = memset(&survey->rows[survey->count], 0, sizeof(*row));
    struct audit *audit = &row->audit;
    int r = examine(context, handle, row);

    /* One that was undefined meanwhile is simply gone. */
    if (r == -ENOENT)
        return;
    survey->count++;
    survey->is_sound &= r == 0 && audit->next_start != START_REFUSED && !audit->runs_barred;
    if (audit->sees_format_0 && (survey->in_full || audit->translated) &&
        !reasons_contain(&audit->trouble, REASON_NEEDS_POWER_CYCLE))
        reasons_add(&audit->trouble, REASON_FORMAT_0);
}

static void add_perf_users(struct survey *survey)
{
    survey->has_perf_users = true;
    survey->perf_users = perf_users_find();
    if (survey->perf_users.count)
        reasons_add_detail(&survey->rows->audit.trouble, REASON_PERF_USERS, "%s",
                           perf_users_describe(&survey->perf_users, (char[256]){ 0 }));
}

int survey_take(virConnect *connection, const struct survey_options *options, struct survey *survey,
                struct error *error)
{
    /* Of another host's daemon nothing can be seen, and it is taken to be set up as usual. */
    const struct domains_context context = { options->forecast, options->defining,
                                             connection_is_remote(connection) ||
                                                 libvirt_daemon_find().has_shim != STATE_NO };
    CLEANUP(domain_list_clear) struct domain_list list = { 0 };

    int r = connection_list_domains(connection, options->name, &list, error);
    if (r < 0)
        return r;

    *survey =
        (struct survey){ &options->forecast->host, calloc(list.count + 1, sizeof(*survey->rows)),
                         .in_full = options->name, .is_sound = true };
    if (!survey->rows)
        return error_no_memory(error);
    FOR_EACH_HANDLE(handle, &list)
        add_row(&context, *handle, survey);
    domains_read_losses(survey->rows, survey->count);
    if (options->watch)
        domains_watch_losses(survey->rows, survey->count);
    if (suspects_perf_users(survey))
        add_perf_users(survey);
    return 0;
}

void survey_clear(struct survey *survey)
{
    free(TAKE(survey->rows));
}
