/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/domains.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/domains-fix.h"
#include "cli/module.h"
#include "cli/planning.h"

struct domains_context {
    virConnect *connection;
    const struct context *forecast;
    const struct context *defining; /* for --fix, or NULL; it differs under a dry run */
};

static int audit(const struct domains_context *context, virDomain *handle, unsigned flags,
                 struct audit *ret, struct error *error)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };

    int r = connection_fetch_domain(handle, flags, &domain, error);
    if (r == 0)
        domain_audit(&domain, &context->forecast->host, &context->forecast->policy, ret);
    return r;
}

/* libvirt passes KVM's statistics on from QEMU, as "vcpu.N.NAME.sum". */
static void add_statistic(const virTypedParameter *parameter, struct domain_row *row)
{
    for (size_t i = 0; i < LOSS_COUNT; i++) {
        if (parameter->type == VIR_TYPED_PARAM_ULLONG &&
            strstr(parameter->field, loss_causes[i].statistic)) {
            row->losses.entries[i] += parameter->value.ul;
            row->losses.known[i] = true;
        }
    }
}

static void read_losses(virDomain *handle, struct domain_row *row)
{
    virDomainStatsRecord **records = NULL;

    if (virDomainListGetStats((virDomain *[]){ handle, NULL }, VIR_DOMAIN_STATS_VCPU, &records,
                              VIR_CONNECT_GET_ALL_DOMAINS_STATS_NOWAIT) == 1)
        for (int i = 0; i < records[0]->nparams; i++)
            add_statistic(&records[0]->params[i], row);
    virDomainStatsRecordListFree(records);

    for (size_t i = 0; i < LOSS_COUNT; i++)
        if (row->losses.entries[i])
            reasons_add_detail(&row->audit.trouble, loss_causes[i].reason,
                               "at %" PRIu64 " VM entries", row->losses.entries[i]);
}

static int examine(const struct domains_context *context, virDomain *handle, struct domain_row *row)
{
    const char *name = virDomainGetName(handle);
    struct audit running;

    snprintf(row->name, sizeof(row->name), "%s", name ? name : "");
    virDomainGetUUIDString(handle, row->uuid);
    row->active = virDomainGetID(handle) != (unsigned)-1;

    int r = audit(context, handle, VIR_DOMAIN_XML_INACTIVE, &row->audit, &row->error);
    if (r == 0 && context->defining && reasons_contain(&row->audit.trouble, REASON_UNTRANSLATED) &&
        virDomainIsPersistent(handle) == 1) {
        r = domains_fix(context->defining, handle, &row->error);
        row->fixed = r == 0;
        if (row->fixed)
            r = audit(context, handle, VIR_DOMAIN_XML_INACTIVE, &row->audit, &row->error);
    }

    /* A running guest keeps what it was started with, whatever has been defined since. */
    if (r == 0 && row->active && (r = audit(context, handle, 0, &running, &row->error)) == 0 &&
        !reasons_contain(&running.trouble, REASON_UNTRANSLATED))
        reasons_extend(&row->audit.trouble, &running.trouble);
    if (r == 0 && row->active)
        read_losses(handle, row);
    return r;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(virDomainGetName(*(virDomain *const *)a),
                  virDomainGetName(*(virDomain *const *)b));
}

static int report(const struct domains_context *context, bool json)
{
    AUTO_FREE virDomain **handles = NULL;
    AUTO_BUFFER out = { 0 };
    int status = EXIT_YES;
    size_t count = 0;

    int total = virConnectListAllDomains(context->connection, &handles, 0);
    if (total < 0)
        return cli_fail("cannot list the domains: %s", virGetLastErrorMessage());
    qsort(handles, (size_t)total, sizeof(virDomain *), compare_names);

    AUTO_FREE struct domain_row *rows = calloc((size_t)total + 1, sizeof(*rows));
    for (int i = 0; i < total; i++) {
        int r =
            rows ? examine(context, handles[i], memset(&rows[count], 0, sizeof(*rows))) : -ENOMEM;

        /* One that was undefined meanwhile is simply gone. */
        count += r != -ENOENT;
        if (r < 0 && r != -ENOENT)
            status = EXIT_NO;
        virDomainFree(handles[i]);
    }
    if (!rows)
        return cli_fail("out of memory");

    if (json)
        domains_write_json(rows, count, &context->forecast->host, &out);
    else
        domains_write_text(rows, count, &out);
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

    const struct domains_context context = { connection, fix && same_host ? &defining : &forecast,
                                             fix ? &defining : NULL };
    return report(&context, call->option[OPTION_JSON]);
}
