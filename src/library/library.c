/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public objects: immutable wrappers around the same code that the commands use. */
#include "include/pebsprobe.h"

#include <libxml/parser.h>
#include <pthread.h>

#include "base/text.h"
#include "host/capture.h"
#include "host/cpudata.h"
#include "host/probe.h"
#include "policy/policy-file.h"
#include "policy/translate.h"
#include "report/host-json.h"

_Static_assert((int)PEBSPROBE_NO == STATE_NO && (int)PEBSPROBE_YES == STATE_YES, "states are cast");

struct pebsprobe_reason {
    const struct reason_definition *definition; /* NULL past the last of a list */
    const char *fix;
    char message[512];
};

typedef struct pebsprobe_reason reason_list[REASON_COUNT];

struct pebsprobe_host {
    struct facts facts;
    struct verdict verdict;
    reason_list reasons[CAPABILITY_COUNT], warnings;
};

struct pebsprobe_decision {
    struct translation translation;
    reason_list reasons, warnings;
};

/* Older libxml2 sets itself up on first use, and not safely if two threads get there at once. */
static void prepare_libxml2(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, xmlInitParser);
}

static void fill_list(reason_list list, const struct reasons *reasons)
{
    for (size_t i = 0; i < reasons->count; i++) {
        list[i].definition = &reason_definitions[reasons->item[i].code];
        list[i].fix = reason_fix(&reasons->item[i]);
        reason_format_message(&reasons->item[i], list[i].message);
    }
}

static const struct pebsprobe_reason *list_item(const reason_list list, size_t index)
{
    return index < REASON_COUNT && list[index].definition ? &list[index] : NULL;
}

static int fail(int code, const struct error *error, char **ret_error)
{
    if (ret_error)
        *ret_error = strdup(error->message);
    return code;
}

static int host_new(const struct facts *facts, struct pebsprobe_host **ret)
{
    struct pebsprobe_host *host = calloc(1, sizeof(*host));
    if (!host)
        return -ENOMEM;

    host->facts = *facts;
    verdict_decide(facts, &host->verdict);
    FOR_EACH_CAPABILITY(capability)
        fill_list(host->reasons[capability], &host->verdict.capability[capability].reasons);
    fill_list(host->warnings, &host->verdict.warnings);
    *ret = host;
    return 0;
}

int pebsprobe_host_probe(struct pebsprobe_host **ret)
{
    struct facts facts;

    probe_host(&facts);
    return host_new(&facts, ret);
}

int pebsprobe_host_load(const char *path, const char *kernel, struct pebsprobe_host **ret,
                        char **ret_error)
{
    struct facts facts;
    struct error error;

    prepare_libxml2();
    int r = facts_load(path, kernel, cpudata_parse, &facts, &error);
    if (r == 0 && host_new(&facts, ret) < 0)
        r = error_no_memory(&error);
    return r < 0 ? fail(r, &error, ret_error) : 0;
}

void pebsprobe_host_free(struct pebsprobe_host *host)
{
    free(host);
}

const char *pebsprobe_host_get_class(const struct pebsprobe_host *host)
{
    return host_class_names[host->verdict.class];
}

const char *pebsprobe_host_get_cpu(const struct pebsprobe_host *host)
{
    return host->verdict.cpu;
}

const char *pebsprobe_capability_name(size_t index)
{
    return index < CAPABILITY_COUNT ? capability_names[index] : NULL;
}

enum pebsprobe_state pebsprobe_host_get_state(const struct pebsprobe_host *host,
                                              const char *capability)
{
    int index = TEXT_LOOKUP(capability_names, capability);

    return index < 0 ? PEBSPROBE_UNKNOWN
                     : (enum pebsprobe_state)host->verdict.capability[index].state;
}

const char *pebsprobe_host_get_basis(const struct pebsprobe_host *host, const char *capability)
{
    int index = TEXT_LOOKUP(capability_names, capability);

    return index < 0 ? NULL : answer_basis(&host->verdict.capability[index]);
}

const struct pebsprobe_reason *pebsprobe_host_get_reason(const struct pebsprobe_host *host,
                                                         const char *capability, size_t index)
{
    int list = TEXT_LOOKUP(capability_names, capability);

    return list < 0 ? NULL : list_item(host->reasons[list], index);
}

const struct pebsprobe_reason *pebsprobe_host_get_warning(const struct pebsprobe_host *host,
                                                          size_t index)
{
    return list_item(host->warnings, index);
}

static int hand_over(int code, struct buffer *text, char **ret)
{
    if (code == 0)
        *ret = TAKE(text->data);
    return code;
}

int pebsprobe_host_to_json(const struct pebsprobe_host *host, char **ret)
{
    AUTO_BUFFER text = { 0 };

    return hand_over(report_write_json(&host->verdict, &text), &text, ret);
}

int pebsprobe_host_to_capture(const struct pebsprobe_host *host, char **ret)
{
    AUTO_BUFFER text = { 0 };

    return hand_over(capture_write(&host->facts, &text), &text, ret);
}

const char *pebsprobe_reason_get_id(const struct pebsprobe_reason *reason)
{
    return reason->definition->id;
}

const char *pebsprobe_reason_get_message(const struct pebsprobe_reason *reason)
{
    return reason->message;
}

const char *pebsprobe_reason_get_fix(const struct pebsprobe_reason *reason)
{
    return reason->fix;
}

static int translate(const struct verdict *verdict, const char *policy_path, const char *xml,
                     struct translation *result, struct error *error)
{
    const struct buffer input = { .data = (char *)xml, .size = strlen(xml) };
    CLEANUP(domain_clear) struct domain domain = { 0 };
    CLEANUP(policy_clear) struct policy policy = { 0 };

    int r = domain_parse("domain XML", &input, &domain, error);
    if (r < 0)
        return r;
    r = policy_may_concern(policy_path, &domain) ? policy_load(policy_path, &policy) : 0;
    if (r < 0)
        return error_set(error, r, "%s", policy.error.message);

    r = domain_translate(&domain, verdict, &policy, result, error);
    if (r == 0 && result->decision.outcome == OUTCOME_NOT_REQUESTED)
        buffer_puts(&result->xml, xml);
    return result->xml.failed ? error_no_memory(error) : r;
}

int pebsprobe_translate(const struct pebsprobe_host *host, const char *policy_path,
                        const char *domain_xml, struct pebsprobe_decision **ret, char **ret_error)
{
    struct pebsprobe_decision *decision = calloc(1, sizeof(*decision));
    struct error error;

    prepare_libxml2();
    int r = decision
                ? translate(&host->verdict, policy_path, domain_xml, &decision->translation, &error)
                : error_no_memory(&error);
    if (r < 0) {
        pebsprobe_decision_free(decision);
        return fail(r, &error, ret_error);
    }
    fill_list(decision->reasons, &decision->translation.decision.reasons);
    fill_list(decision->warnings, &decision->translation.decision.warnings);
    *ret = decision;
    return 0;
}

void pebsprobe_decision_free(struct pebsprobe_decision *decision)
{
    if (decision)
        translation_clear(&decision->translation);
    free(decision);
}

const char *pebsprobe_decision_get_outcome(const struct pebsprobe_decision *decision)
{
    return outcome_names[decision->translation.decision.outcome];
}

const char *pebsprobe_decision_get_tier(const struct pebsprobe_decision *decision)
{
    return tier_names[decision->translation.decision.tier];
}

const char *pebsprobe_decision_get_xml(const struct pebsprobe_decision *decision)
{
    return decision->translation.xml.data;
}

const struct pebsprobe_reason *
pebsprobe_decision_get_reason(const struct pebsprobe_decision *decision, size_t index)
{
    return list_item(decision->reasons, index);
}

const struct pebsprobe_reason *
pebsprobe_decision_get_warning(const struct pebsprobe_decision *decision, size_t index)
{
    return list_item(decision->warnings, index);
}
