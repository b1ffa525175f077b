/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A libFuzzer target for each parser, chosen by $FUZZ_TARGET. Each also checks what must hold. */
#include <stdio.h>

#include "base/text.h"
#include "domains/audit.h"
#include "hook/triage.h"
#include "host/capture.h"
#include "host/cpudata.h"
#include "platform/cmdline/rewrite.h"
#include "platform/kubevirt/vmi.h"
#include "platform/libvirt/inspect.h"
#include "platform/proxmox/vm.h"
#include "policy/policy-file.h"
#include "policy/translate.h"
#include "report/export.h"
#include "report/host-json.h"
#include "report/host-xml.h"

#define REQUIRE(condition) ((condition) ? (void)0 : violated(#condition, __LINE__))

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct verdict hosts[4]; /* capable, Skylake, unsafe, capable with our QEMU */
static const struct policy default_policy;

static void violated(const char *condition, int line)
{
    fprintf(stderr, "line %d: %s does not hold\n", line, condition);
    abort();
}

static void require_printable(const struct error *error)
{
    REQUIRE(*error->message && text_is_utf8(error->message) && !strpbrk(error->message, "\n\033"));
}

static void fuzz_facts(const struct buffer *input)
{
    AUTO_BUFFER first = { 0 }, second = { 0 }, other = { 0 };
    struct facts facts;
    struct verdict verdict;
    struct error error;

    if (facts_parse("input", input, NULL, cpudata_parse, &facts, &error) < 0) {
        require_printable(&error);
        return;
    }
    if (facts.source == SOURCE_DUMP)
        facts_set_text(&facts, FACT_KERNEL_RELEASE, "6.12.30");
    verdict_decide(&facts, &verdict);
    if (verdict.capability[CAPABILITY_PEBS].state == STATE_YES)
        REQUIRE(verdict.class == CLASS_EPT_FRIENDLY && !verdict.unsafe);

    REQUIRE(report_write_json(&verdict, &other) == 0 && report_write_xml(&verdict, &other) == 0);
    REQUIRE(export_write(EXPORT_PROMETHEUS, &facts, &verdict, &(struct live_readings){ 0 },
                         &other) == 0 &&
            text_is_utf8(other.data));
    REQUIRE(capture_write(&facts, &first) == 0 &&
            capture_parse("again", first.data, &facts, &error) == 0);
    REQUIRE(capture_write(&facts, &second) == 0 && text_equal(first.data, second.data));
}

static void fuzz_policy(const struct buffer *input)
{
    const struct guest guest = { .name = "web1",
                                 .flavor = "m1.pebs",
                                 .kvm = true,
                                 .requests.policy[CAPABILITY_PEBS] = REQUEST_OPTIONAL };
    CLEANUP(policy_clear) struct policy policy = { 0 };
    struct decision decision;

    if (policy_parse("policy.xml", input, &policy) < 0)
        require_printable(&policy.error);
    for (size_t i = 1; i <= 2; i++) {
        decide_define(&guest, &hosts[i], &policy, &decision);
        REQUIRE(decision.tier != TIER_PEBS);
    }
}

static void require_safe(const struct guest *result, const struct verdict *host)
{
    if (guest_is_configured_for(result, CAPABILITY_PEBS) && host->offers_pebs == STATE_YES)
        REQUIRE(!host->unsafe && result->locked);
}

static void fuzz_domain(const struct buffer *input)
{
    CLEANUP(domain_clear) struct domain request = { 0 }, stored = { 0 }, undone = { 0 };
    CLEANUP(translation_clear) struct translation once = { 0 }, twice = { 0 }, back = { 0 };
    const struct verdict *host = &hosts[input->size % ARRAY_SIZE(hosts)];
    struct error error;
    struct guest result;

    if (domain_parse("input", input, &request, &error) < 0 ||
        domain_translate(&request, host, &default_policy, &once, &error) < 0) {
        require_printable(&error);
        return;
    }
    if (!once.xml.size)
        return;
    /* The shim must see whatever has opted in, short of character references. */
    if (!strstr(request.document.text.data, "&#"))
        REQUIRE(triage_might_opt_in(request.document.text.data));

    REQUIRE(domain_parse("once", &once.xml, &stored, &error) == 0 && stored.record_node &&
            !domain_has_feature(&stored));
    domain_inspect(&stored, &result);
    require_safe(&result, host);
    REQUIRE(domain_translate(&stored, host, &default_policy, &twice, &error) == 0);
    REQUIRE(text_equal(once.xml.data, twice.xml.data));
    REQUIRE(domain_parse("once", &once.xml, &undone, &error) == 0 &&
            domain_reverse(&undone, &back, &error) == 0 && back.xml.size);
}

static void fuzz_hook(const struct buffer *input)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    struct decision decision;
    struct audit audit;
    struct error error;
    struct guest guest;

    bool might_get_pebs = triage_might_get_pebs(buffer_text(input));
    if (!triage_has_record(buffer_text(input)) || domain_parse("input", input, &domain, &error) < 0)
        return;

    domain_inspect(&domain, &guest);
    /* libvirt writes no character references for letters, and no NUL. */
    if (guest_is_configured_for(&guest, CAPABILITY_PEBS) && !strstr(input->data, "&#") &&
        strlen(input->data) == input->size)
        REQUIRE(might_get_pebs);
    FOR_EACH(host, hosts) {
        CLEANUP(domain_clear) struct domain copy = { 0 };

        if (domain_parse("input", input, &copy, &error) == 0)
            domain_audit(&copy, &(struct context){ .host = *host }, true, &audit);
        domain_check_start(&domain, host, &default_policy, (enum arrival)(input->size % 3),
                           &decision);
        if (domain.record_node && decision.outcome != OUTCOME_REFUSED)
            require_safe(&guest, host);
    }
}

/* One word to a line. */
static void fuzz_qemu(const struct buffer *input)
{
    const char *argv[32] = { 0 };
    struct qemu_command command, result;
    struct error error;
    char *rest = input->data;

    for (size_t i = 0; rest && i + 1 < ARRAY_SIZE(argv); i++)
        argv[i] = strsep(&rest, "\n");
    if (qemu_command_parse(argv, &command, &error) < 0) {
        require_printable(&error);
        return;
    }

    FOR_EACH(host, hosts) {
        CLEANUP(qemu_rewrite_clear) struct qemu_rewrite rewrite = { 0 };
        struct decision decision;

        decide_define(&command.guest, host, &default_policy, &decision);
        if (decision.outcome == OUTCOME_REFUSED || decision.outcome == OUTCOME_NOT_REQUESTED)
            continue;
        REQUIRE(qemu_command_rewrite(&command, &decision.plan, &rewrite) == 0);
        REQUIRE(qemu_command_parse(rewrite.argv, &result, &error) == 0 &&
                requests_named(&result.guest.requests) ==
                    (decision.plan.pebs_property ? capability_bit(CAPABILITY_PEBS) : 0));
        result.guest.pebs_property |= decision.plan.pebs_property;
        require_safe(&result.guest, host);
    }
}

static void fuzz_proxmox(const struct buffer *input)
{
    CLEANUP(proxmox_vm_clear) struct proxmox_vm vm = { 0 };
    struct decision decision;
    AUTO_BUFFER args = { 0 };
    struct error error;

    if (proxmox_vm_parse("input", input, &vm, &error) < 0) {
        require_printable(&error);
        return;
    }
    vm.base.guest.requests.policy[CAPABILITY_PEBS] = REQUEST_OPTIONAL;
    decide_define(&vm.base.guest, &hosts[0], &default_policy, &decision);
    if (decision.outcome != OUTCOME_REFUSED)
        REQUIRE(proxmox_vm_write_args(&vm, &decision.requests, &decision.plan, &args) == 0 &&
                strstr(args.data, ":pebs=optional"));
}

static void fuzz_vmi(const struct buffer *input)
{
    struct error error;
    struct vmi vmi;

    if (vmi_parse(buffer_text(input), &vmi, &error) < 0)
        require_printable(&error);
}

static void (*target)(const struct buffer *input);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static const char *const captures[] = { "icelake-sp", "skylake-sp", "icelake-sp-no-ept",
                                            "icelake-sp" };
    static const struct {
        const char *name;
        void (*run)(const struct buffer *input);
    } targets[] = {
        { "capture", fuzz_facts }, { "cpuid", fuzz_facts },   { "aida64", fuzz_facts },
        { "cpudata", fuzz_facts }, { "policy", fuzz_policy }, { "domain", fuzz_domain },
        { "hook", fuzz_hook },     { "qemu", fuzz_qemu },     { "proxmox", fuzz_proxmox },
        { "vmi", fuzz_vmi },
    };

    (void)argc, (void)argv;
    FOR_EACH(each, targets)
        if (text_equal(each->name, getenv("FUZZ_TARGET")))
            target = each->run;
    REQUIRE(target);

    for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
        struct facts facts;
        struct error error;
        char path[128];

        text_format(path, sizeof(path), "tests/data/captures/emulated-%s-6.12.json", captures[i]);
        REQUIRE(facts_load(path, NULL, cpudata_parse, &facts, &error) == 0);
        facts.source = SOURCE_LIVE;
        facts_set_number(&facts, FACT_QEMU_PEBS, i > 0);
        verdict_decide(&facts, &hosts[i]);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER input = { 0 };

    buffer_append(&input, data, size);
    target(&input);
    return 0;
}
