/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/domains.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/connection.h"
#include "cli/host-facts.h"
#include "cli/module.h"
#include "cli/planning.h"
#include "policy/policy-file.h"
#include "policy/translate.h"
#include "report/decision-text.h"

struct domains_context {
    virConnect *connection;
    struct verdict verdict;
    struct policy policy;

    bool fix;
    struct verdict define_verdict; /* differs under a dry run */
};

DEFINE_CLEANUP(handle_release, virDomain, virDomainFree)

static int fetch(virDomain *handle, unsigned flags, struct domain *domain, struct error *error)
{
    AUTO_FREE char *xml = virDomainGetXMLDesc(handle, flags);

    if (!xml)
        return error_set(error, virGetLastErrorCode() == VIR_ERR_NO_DOMAIN ? -ENOENT : -EIO, "%s",
                         virGetLastErrorMessage());
    return domain_parse("its XML", &(struct buffer){ .data = xml, .size = strlen(xml) }, domain,
                        error);
}

static int audit(const struct domains_context *context, virDomain *handle, unsigned flags,
                 struct audit *ret, struct error *error)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };

    int r = fetch(handle, flags, &domain, error);
    if (r == 0)
        domain_audit(&domain, &context->verdict, &context->policy, ret);
    return r;
}

static int fix(const struct domains_context *context, virDomain *handle, struct error *error)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    CLEANUP(translation_clear) struct translation result = { 0 };
    AUTO_BUFFER refusal = { 0 };

    /* Without VIR_DOMAIN_XML_SECURE, defining it again would drop its passwords. */
    int r = fetch(handle, VIR_DOMAIN_XML_INACTIVE | VIR_DOMAIN_XML_SECURE, &domain, error);
    if (r == 0)
        r = domain_translate(&domain, &context->define_verdict, &context->policy, &result, error);
    if (r < 0 || result.decision.outcome == OUTCOME_NOT_REQUESTED)
        return r;
    if (result.decision.outcome == OUTCOME_REFUSED) {
        decision_describe(&result.decision, domain.name, SYNTAX_XML, &refusal);
        return error_set(error, -EPERM, "not fixed: %s", buffer_text(&refusal));
    }

    CLEANUP(handle_release)
    virDomain *defined = virDomainDefineXML(context->connection, result.xml.data);
    return defined ? 0 : error_set(error, -EIO, "not fixed: %s", virGetLastErrorMessage());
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
    if (r == 0 && context->fix && reasons_contain(&row->audit.trouble, REASON_UNTRANSLATED) &&
        virDomainIsPersistent(handle) == 1) {
        r = fix(context, handle, &row->error);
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
        domains_write_json(rows, count, &context->verdict, &out);
    else
        domains_write_text(rows, count, &out);
    return cli_print(&out, status);
}

int module_domains(const struct invocation *call)
{
    struct domains_context context = { .fix = call->option[OPTION_FIX] != NULL };
    CLEANUP(policy_clear) struct policy policy = { 0 };
    struct error error;

    if (cli_load_verdict(call, &context.verdict, &error) < 0 ||
        (context.fix && planning_load(call, &policy, &context.define_verdict, &error) < 0))
        return cli_fail("%s", error.message);
    /* The system's policy being broken is among the things to report. */
    if (!context.fix && policy_load(call->option[OPTION_POLICY], &policy) < 0 &&
        call->option[OPTION_POLICY])
        return cli_fail("%s", policy.error.message);
    context.policy = policy;

    CLEANUP(connection_release) virConnect *connection = connection_open(call, context.fix, &error);
    if (!connection)
        return cli_fail("%s", error.message);
    if (connection_is_remote(connection) && !call->option[OPTION_FROM])
        return cli_fail("the domains are on another host; give its capture with --from");

    context.connection = connection;
    return report(&context, call->option[OPTION_JSON]);
}
