/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Seeded property tests over hosts, policies and domains. What a domain gets is judged by XPath on
 * the resulting XML, and what is safe by how the host was put together, not by the code under test.
 */
#include <libxml/parser.h>
#include <libxml/xpath.h>

#include "hosts.h"
#include "policy/policy-file.h"
#include "policy/translate.h"
#include "test.h"

#define ROUNDS 4000

static uint64_t random_state;

static unsigned below(size_t limit)
{
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)((random_state >> 33) % limit);
}

static const char *pick(const char *const *choices, size_t count)
{
    return choices[below(count)];
}

#define PICK(...) \
    pick((const char *const[]){ __VA_ARGS__ }, ARRAY_SIZE(((const char *const[]){ __VA_ARGS__ })))
#define RARELY(text) (below(12) ? "" : (text))

struct host {
    struct facts facts;
    bool offers, safe;
    bool leaks_lbr, leaks_pt;
};

static struct host random_host(void)
{
    static const struct {
        uint32_t signature;
        unsigned format;
        bool safe;
    } cpus[] = {
        { 0x606a6, 4, true },  { 0x606a6, 4, true },  { 0x806f8, 4, true },
        { 0xa06d1, 5, true },  { 0xa06f3, 5, true },  { 0x50654, 3, false },
        { 0x706e5, 4, false }, { 0x90661, 4, false }, { 0x400f10, 15, false },
    };
    __typeof__(cpus[0]) *cpu = &cpus[below(ARRAY_SIZE(cpus))];
    bool nested = !below(10), no_ept = !below(10), leaks = !below(10), offers = below(5);
    struct host host = { ICE_LAKE, offers, cpu->safe && !nested && !no_ept && !leaks };

    host.facts = fixture_offering(
        host.facts, 0x2005 | (offers ? cpu->format << 8 | (leaks ? PERF_CAP_BASELINE : 0) : 0));
    host.facts.item[FACT_CPUID_1].leaf[EAX] = cpu->signature;
    host.facts.item[FACT_CPUID_1].leaf[ECX] |= nested ? CPUID_1_ECX_HYPERVISOR : 0;
    facts_set_number(&host.facts, FACT_PERF_CAPABILITIES, cpu->format << 8);
    facts_set_number(&host.facts, FACT_EPT, !no_ept);
    facts_set_number(&host.facts, FACT_QEMU_PEBS, below(2));
    facts_set_number(&host.facts, FACT_MODULE_VERSION, below(3) ? 0 : 2);
    if (!below(6))
        host.facts.item[FACT_KVM_CPUID_7].leaf[EBX] |= CPUID_7_EBX_PT;
    host.leaks_lbr = !host.facts.item[FACT_MODULE_VERSION].number;
    while (!below(3))
        facts_set_unread(&host.facts, below(FACT_COUNT), "taken away");
    host.leaks_pt = host.facts.item[FACT_KVM_CPUID_7].leaf[EBX] & CPUID_7_EBX_PT;
    return host;
}

static void random_policy(struct policy *policy)
{
    AUTO_BUFFER text = { 0 };

    buffer_printf(&text, "<policy version='1'><rule %s %s %s", PICK("", "unmet='degrade'"),
                  RARELY("pebs='deny'"), RARELY("lock='require'"));
    buffer_printf(&text, " %s %s %s/></policy>", PICK("", "lbr='allow'"), RARELY("pt='deny'"),
                  RARELY("lowest-tier='counters'"));
    CU_ASSERT(policy_parse("policy", &text, policy) == 0);
}

static void random_domain(struct buffer *xml)
{
    const char *named = "  <cpu mode='custom' match='exact'>\n"
                        "    <model fallback='allow'>Icelake-Server</model>\n"
                        "    <vendor>Intel</vendor>";
    const char *without_tsx = "  <cpu>\n    <model>Icelake-Server-noTSX</model>";
    size_t last = below(2) ? CAPABILITY_PEBS : below(CAPABILITY_COUNT);

    buffer_printf(xml, "<domain type='%s'>\n  <name>a&amp;b</name>\n", below(12) ? "kvm" : "qemu");
    buffer_puts(xml,
                PICK("", "  <metadata>\n    <x:y xmlns:x=\"urn:x\">&#233;</x:y>\n  </metadata>\n"));
    buffer_puts(xml, "  <memory unit='GiB'>2</memory> <!-- note -->\n");
    buffer_puts(xml, PICK("", "", "  <memoryBacking><locked/></memoryBacking>\n",
                          "  <memoryBacking>\n\t<hugepages/>\n  </memoryBacking>\n"));
    buffer_printf(xml, "  <features>\n    <acpi/>%s\n  </features>\n",
                  PICK("", "", "", "<pmu/>", "<pmu state='on'/>", "<pmu state='off'/>"));
    buffer_puts(xml, PICK("  <cpu>", "  <cpu mode='host-model'>", "  <cpu mode='host-passthrough'>",
                          "  <cpu mode='host-passthrough' migratable='on'>",
                          "  <cpu mode='maximum' migratable='off'>",
                          "  <cpu mode='host-passthrough' migratable='off'>", named, without_tsx));
    buffer_puts(xml, RARELY("\n    <feature policy='disable' name='ds'/>"));
    buffer_puts(xml, RARELY("\n    <feature policy='disable' name='invtsc'/>"));
    FOR_EACH_CAPABILITY(other) {
        if (other != last && !below(16))
            buffer_printf(xml, "\n    <feature policy='%s' name='%s'/>",
                          PICK("require", "optional", "optional", "disable"),
                          capability_names[other]);
    }
    buffer_printf(xml, "\n    <feature %sname='%s'/>",
                  PICK("", "policy='force' ", "policy='optional' ", "policy='optional' ",
                       "policy='disable' ", "policy='forbid' "),
                  capability_names[last]);
    buffer_puts(xml, PICK("", "\n    <topology sockets='1' cores='1' threads='1'/>"));
    buffer_puts(xml, "\n  </cpu>\n");
    buffer_puts(xml,
                RARELY("  <devices>\n    <memballoon freePageReporting='on'/>\n  </devices>\n"));
    buffer_puts(
        xml,
        RARELY("  <commandline xmlns='http://libvirt.org/schemas/domain/qemu/1.0'>\n"
               "    <arg value='-overcommit'/>\n    <arg value='cpu-pm=on'/>\n  </commandline>\n"));
    buffer_puts(xml, "</domain>\n");
}

static bool holds(const struct buffer *xml, const char *expression)
{
    xmlDoc *tree = xmlReadMemory(xml->data, (int)xml->size, NULL, NULL, 0);
    xmlXPathContext *context = xmlXPathNewContext(tree);
    xmlXPathObject *result = xmlXPathEval(BAD_CAST expression, context);
    bool value = xmlXPathCastToBoolean(result);

    EXPECT(tree && result, "cannot evaluate %s on %s", expression, xml->data);
    xmlXPathFreeObject(result);
    xmlXPathFreeContext(context);
    xmlFreeDoc(tree);
    return value;
}

#define GETS_PEBS                                                                               \
    "/domain[@type='kvm' and (cpu/@migratable='off' or .//*[@value='x86_64-cpu.pebs=on']) and " \
    "not(features/pmu/@state='off')]"
#define IS_LOCKED "/domain[memoryBacking/locked and not(.//*[@value='cpu-pm=on'])]"

#define GETS_LBR  \
    "(" GETS_PEBS \
    " or //*[starts-with(@value, 'cpu.lbr-fmt=')]) and not(//*[@value='cpu.lbr-fmt=0'])"
#define GETS_PT                                                                    \
    "/domain[@type='kvm']/cpu[feature[@name='intel-pt' and @policy='require'] or " \
    "(@mode and @mode!='custom' and not(feature[@name='intel-pt']))]"

static bool leaks_on(const struct buffer *xml, const struct host *host)
{
    return (host->leaks_lbr && holds(xml, GETS_LBR)) || (host->leaks_pt && holds(xml, GETS_PT));
}

enum action {
    TRANSLATE,
    REVERSE,
    FALL_BACK,
    START
};

static void act(enum action action, const struct buffer *xml, const struct host *host,
                const struct policy *policy, struct translation *result)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    struct verdict verdict;
    struct error error;

    verdict_decide(&host->facts, &verdict);
    int r = domain_parse("domain", xml, &domain, &error);
    if (r == 0 && action == START)
        domain_check_start(&domain, &verdict, policy, below(3), &result->decision);
    else if (r == 0 && action == FALL_BACK)
        r = domain_translate_for_boot(&domain, &verdict, policy, result, &error);
    else if (r == 0)
        r = action == REVERSE ? domain_reverse(&domain, result, &error)
                              : domain_translate(&domain, &verdict, policy, result, &error);
    EXPECT(r == 0, "%s", error.message);
}

#define TRANSLATION CLEANUP(translation_clear) struct translation

/* What a define has granted, a start on the same host grants too. */
static void expect_start_agrees(unsigned seed, const struct translation *defined,
                                const struct host *host, const struct policy *policy)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    const struct verdict verdict = verdict_of(host->facts);
    struct decision start;
    struct error error;

    if (!verdict.capability[CAPABILITY_PEBS].measured)
        return;
    CU_ASSERT(domain_parse("domain", &defined->xml, &domain, &error) == 0);
    domain_check_start(&domain, &verdict, policy, ARRIVAL_BOOT, &start);
    FOR_EACH_CAPABILITY(each)
        EXPECT(start.outcomes[each] == defined->decision.outcomes[each],
               "seed %u: %s is %s at the start (%s)", seed, capability_names[each],
               outcome_names[start.outcomes[each]], reason_ids(&start.reasons));
}

TEST(pebs_comes_only_safely_and_translation_is_idempotent_and_reversible)
{
    unsigned grants = 0, refused_starts = 0;

    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        CLEANUP(policy_clear) struct policy policy = { 0 };
        TRANSLATION once = { 0 }, twice = { 0 }, back = { 0 }, start = { 0 }, moved = { 0 },
                    direct = { 0 };
        AUTO_BUFFER request = { 0 };

        random_state = seed;
        const struct host here = random_host(), there = random_host();
        random_policy(&policy);
        random_domain(&request);

        act(TRANSLATE, &request, &here, &policy, &once);
        if (!once.xml.size)
            continue;

        bool unmasked = holds(&once.xml, GETS_PEBS), locked = holds(&once.xml, IS_LOCKED);
        grants += unmasked && here.offers;
        EXPECT(!(unmasked && here.offers) || (here.safe && locked) ||
                   !here.facts.item[FACT_KVM_PERF_CAPABILITIES].read,
               "seed %u: unsafe define", seed);
        EXPECT(!holds(&once.xml, "//feature[contains(' counters lbr pt ', concat(' ', @name, ' ')) "
                                 "or starts-with(@name, 'pebs')]"),
               "seed %u: a request is left", seed);
        FOR_EACH_CAPABILITY(each)
            EXPECT(!once.decision.requests.policy[each] == !once.decision.outcomes[each],
                   "seed %u: %s was dropped", seed, capability_names[each]);
        expect_start_agrees(seed, &once, &here, &policy);
        EXPECT(!leaks_on(&once.xml, &here), "seed %u: a define leaks", seed);

        act(START, &once.xml, &there, &policy, &start);
        refused_starts += start.decision.outcome == OUTCOME_REFUSED;
        EXPECT(start.decision.outcome == OUTCOME_REFUSED || !(unmasked && there.offers) ||
                   (there.safe && locked),
               "seed %u: unsafe start", seed);
        EXPECT(start.decision.outcome == OUTCOME_REFUSED || !leaks_on(&once.xml, &there),
               "seed %u: a start leaks", seed);

        act(TRANSLATE, &once.xml, &here, &policy, &twice);
        EXPECT(text_equal(twice.xml.data, once.xml.data), "seed %u: not idempotent", seed);
        act(REVERSE, &once.xml, &here, &policy, &back);
        EXPECT(text_equal(back.xml.data, request.data), "seed %u: %s came back as %s", seed,
               request.data, back.xml.data);

        act(TRANSLATE, &once.xml, &there, &policy, &moved);
        act(TRANSLATE, &request, &there, &policy, &direct);
        EXPECT(text_equal(moved.xml.data, direct.xml.data),
               "seed %u: the earlier decision shows through", seed);
    }
    EXPECT(grants > ROUNDS / 20 && refused_starts > ROUNDS / 20,
           "only %u grants and %u refused starts", grants, refused_starts);
}

static bool is_all_optional(const struct requests *requests)
{
    FOR_EACH_CAPABILITY(each)
        if (requests->policy[each] != REQUEST_NONE && requests->policy[each] != REQUEST_OPTIONAL)
            return false;
    return true;
}

TEST(an_optional_request_stops_no_guest_on_any_host_under_any_policy)
{
    unsigned fallbacks = 0;

    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        CLEANUP(policy_clear) struct policy then = { 0 }, now = { 0 };
        CLEANUP(domain_clear) struct domain running = { 0 };
        TRANSLATION stored = { 0 }, boot = { 0 };
        AUTO_BUFFER request = { 0 };
        struct decision start;
        struct error error = { "broken" };

        random_state = seed;
        const struct host here = random_host(), there = random_host();
        const struct verdict verdict = verdict_of(there.facts);
        random_policy(&then);
        random_policy(&now);
        if (!below(8))
            policy_mark_broken(&now, -EINVAL, &error);
        random_domain(&request);

        act(TRANSLATE, &request, &here, &then, &stored);
        if (!stored.xml.size || !is_all_optional(&stored.decision.requests) ||
            !verdict.capability[CAPABILITY_PEBS].measured)
            continue;
        act(FALL_BACK, &stored.xml, &there, &now, &boot);
        fallbacks += boot.xml.size > 0;

        const struct buffer *xml = boot.xml.size ? &boot.xml : &stored.xml;
        CU_ASSERT(domain_parse("domain", xml, &running, &error) == 0);
        domain_check_start(&running, &verdict, &now, ARRIVAL_BOOT, &start);
        EXPECT(start.outcome != OUTCOME_REFUSED, "seed %u: %s", seed, reason_ids(&start.reasons));
        EXPECT(!leaks_on(xml, &there), "seed %u: a fallback leaks", seed);
        EXPECT(verdict.emulator.has_pebs != STATE_NO || !holds(xml, "//emulator"),
               "seed %u: our QEMU is gone", seed);
    }
    EXPECT(fallbacks > ROUNDS / 50, "only %u fallbacks", fallbacks);
}

static bool is_measured_yes(const struct facts *facts, enum capability capability)
{
    struct verdict verdict;

    verdict_decide(facts, &verdict);
    return verdict.capability[capability].state == STATE_YES &&
           verdict.capability[capability].measured;
}

TEST(taking_a_fact_away_never_makes_a_measured_yes)
{
    for (unsigned seed = 0; seed < ROUNDS / 4; seed++) {
        random_state = seed;

        const struct host host = random_host();
        enum capability capability = seed % 2 ? CAPABILITY_PEBS : below(CAPABILITY_COUNT);
        if (is_measured_yes(&host.facts, capability))
            continue;

        for (enum fact_id id = 0; id < FACT_COUNT; id++) {
            struct facts fewer = host.facts;

            facts_set_unread(&fewer, id, "taken away");
            EXPECT(!is_measured_yes(&fewer, capability), "seed %u: %s without %s", seed,
                   capability_names[capability], fact_definitions[id].name);
        }
    }
}
