/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Each capability gathers blockers, which rest on facts that were read, and doubts, which name
 * facts that were not. A blocker makes it "no", a doubt "unknown", and only neither makes "yes".
 */
#include "host/verdict.h"

#include "base/text.h"
#include "host/jobs.h"
#include "host/remedy.h"
#include "host/warnings.h"

struct findings {
    struct reasons blockers, doubts;
    const struct findings *needed; /* those of the capabilities that this one needs */
};

static void merge(struct findings *findings, const struct findings *more)
{
    reasons_extend(&findings->blockers, &more->blockers);
    reasons_extend(&findings->doubts, &more->doubts);
}

/* This happens after each rule anyway. A rule calls it to put those reasons before its own. */
static void inherit(struct findings *findings)
{
    merge(findings, findings->needed);
}

static bool is_clear(const struct findings *findings)
{
    return !findings->blockers.count && !findings->doubts.count;
}

static void conclude(const struct traits *host, const struct findings *findings, bool measured,
                     struct answer *answer)
{
    answer->measured = measured;
    answer->state = findings->blockers.count ? STATE_NO
                    : findings->doubts.count ? STATE_UNKNOWN
                                             : STATE_YES;
    reasons_extend(&answer->reasons,
                   findings->blockers.count ? &findings->blockers : &findings->doubts);
    remedy_apply(host, &answer->reasons);
}

static void block_if(struct findings *findings, bool condition, enum reason_code code)
{
    if (condition)
        reasons_add(&findings->blockers, code);
}

static void need_fact(struct findings *findings, const struct traits *host, enum fact_id id)
{
    const struct fact *fact = &host->facts->item[id];

    if (!fact->read)
        reasons_add_detail(&findings->doubts, REASON_FACT_UNREAD, "%s: %s",
                           fact_definitions[id].name, fact->text);
}

static bool is_dump(const struct traits *host)
{
    return host->facts->source == SOURCE_DUMP;
}

static void add_kvm_unread(struct reasons *reasons, const struct traits *host)
{
    reasons_add_detail(reasons, REASON_KVM_UNREAD, "%s", host->facts->item[FACT_KVM_CPUID_1].text);
}

/*
 * Where a "no" follows from a release number. A real host's kernel may have backports, and only
 * KVM could tell, so there it is no more than a doubt.
 */
static struct reasons *predicted_no(struct findings *findings, const struct traits *host)
{
    if (is_dump(host) && !host->kernel.backports)
        return &findings->blockers;
    if (is_dump(host))
        reasons_add(&findings->doubts, REASON_VENDOR_KERNEL);
    else
        add_kvm_unread(&findings->doubts, host);
    return &findings->doubts;
}

/* What every prediction needs: a kernel, and on a real host a sign that KVM runs at all. */
static void need_kernel(struct findings *findings, const struct traits *host)
{
    if (!is_dump(host) && (!host->kernel.known || !host->facts->item[FACT_ENABLE_PMU].read))
        add_kvm_unread(&findings->doubts, host);
    else if (!host->kernel.known)
        reasons_add(&findings->doubts, REASON_KERNEL_UNKNOWN);
}

static void add_too_old(struct reasons *reasons, const struct traits *host, const char *first)
{
    reasons_add_detail(reasons, REASON_KERNEL_TOO_OLD, "it is %s, and support came in %s",
                       facts_text(host->facts, FACT_KERNEL_RELEASE), first);
}

static void examine_counters(struct findings *findings, const struct traits *host)
{
    if (host->kvm_pmu == STATE_YES) {
        /* An older KVM offers counters there, which stand still on one kind of core. */
        block_if(findings, host->intel == STATE_YES && host->hybrid == STATE_YES, REASON_HYBRID);
        return;
    }

    if (host->intel == STATE_YES) {
        block_if(findings, host->vmx == STATE_NO && !host->kvm_asked, REASON_NO_VMX);
        block_if(findings, host->pmu == STATE_NO, REASON_NO_PMU);
        block_if(findings, host->hybrid == STATE_YES, REASON_HYBRID);
    }
    block_if(findings, host->kvm_pmu == STATE_NO && !findings->blockers.count, REASON_PMU_DISABLED);

    if (host->kvm_asked) {
        need_fact(findings, host, FACT_KVM_CPUID_A);
        need_fact(findings, host, FACT_ENABLE_PMU);
        return;
    }
    need_kernel(findings, host);
    for (enum fact_id id = FACT_CPUID_0; id <= FACT_CPUID_A; id++)
        need_fact(findings, host, id);
    if (host->intel == STATE_NO && host->nested == STATE_YES)
        add_kvm_unread(&findings->doubts, host);
}

/* The cases in which PEBS is out of the question, whatever KVM says. */
static void examine_pebs_safety(struct findings *findings, const struct traits *host)
{
    const struct facts *facts = host->facts;
    bool bare_metal = host->nested != STATE_YES;

    block_if(findings, !bare_metal, REASON_NESTED);
    block_if(findings, bare_metal && host->pebs == STATE_NO, REASON_NO_PEBS);
    block_if(findings, host->class == CLASS_SKYLAKE, REASON_SKYLAKE_CLASS);
    block_if(findings, host->format == PEBS_FORMAT_ARCHITECTURAL, REASON_ARCH_PEBS);
    block_if(findings,
             !findings->blockers.count && host->pmu == STATE_YES && host->isolation == STATE_NO,
             REASON_NO_ISOLATION);
    block_if(findings, host->pmu == STATE_NO, REASON_NO_PMU);
    block_if(findings, facts_flag(facts, FACT_EPT) == STATE_NO, REASON_EPT_OFF);
    block_if(findings, host->kvm_adaptive == STATE_YES && !host->our_adaptive,
             REASON_ADAPTIVE_LEAK);

    need_fact(findings, host, FACT_CPUID_0);
    need_fact(findings, host, FACT_CPUID_1);
    need_fact(findings, host, FACT_CPUID_A);
}

/* Whether the release sets pebs_ept on this CPU. FIRST names the first one that does. */
static enum state release_knows_cpu(const struct traits *host, const char **first)
{
    bool listed = host->model && host->model->silicon == SILICON_EPT_FRIENDLY;
    unsigned minor = listed ? host->model->first_minor : 3;

    if (host->format == 6) {
        *first = "6.12.8";
        return kernel_has_fix(host->kernel, FIX_FORMAT_6);
    }
    *first = minor == 0 ? "6.0" : "6.3";
    return kernel_at_least(host->kernel, 6, minor);
}

static void predict_pebs(struct findings *findings, const struct traits *host)
{
    const char *first;

    if (release_knows_cpu(host, &first) == STATE_NO)
        add_too_old(predicted_no(findings, host), host, first);
    else if (host->class != CLASS_EPT_FRIENDLY)
        reasons_add(&findings->doubts, REASON_FORMAT_UNKNOWN);
    else if (kernel_has_fix(host->kernel, FIX_ADAPTIVE_LEAK) == STATE_NO)
        reasons_add(predicted_no(findings, host), REASON_ADAPTIVE_LEAK);

    if (!is_dump(host))
        need_fact(findings, host, FACT_EPT);
}

static void measure_pebs(struct findings *findings, const struct traits *host)
{
    const char *first;

    if (host->kvm_pebs == STATE_NO) {
        if (release_knows_cpu(host, &first) == STATE_NO)
            add_too_old(&findings->blockers, host, first);
        else
            reasons_add(&findings->blockers, REASON_KVM_NO_PEBS);
        return;
    }

    /* vmx_set_msr() accepts a record format only from a guest with DS and DTES64. */
    block_if(findings,
             facts_leaf_bit(host->facts, FACT_KVM_CPUID_1, EDX, CPUID_1_EDX_DS) == STATE_NO ||
                 facts_leaf_bit(host->facts, FACT_KVM_CPUID_1, ECX, CPUID_1_ECX_DTES64) ==
                     STATE_NO ||
                 facts_leaf_bit(host->facts, FACT_KVM_CPUID_1, ECX, CPUID_1_ECX_PDCM) == STATE_NO,
             REASON_KVM_NO_PEBS);
    need_fact(findings, host, FACT_KVM_PERF_CAPABILITIES);
    need_fact(findings, host, FACT_KVM_CPUID_1);
    need_fact(findings, host, FACT_KVM_CPUID_A);
    need_fact(findings, host, FACT_EPT);
}

/* PEBS and LBR both need the ordinary virtual PMU. */
static void examine_shared_pmu(struct findings *findings, const struct traits *host)
{
    inherit(findings);
    block_if(findings, facts_flag(host->facts, FACT_MEDIATED_PMU) == STATE_YES,
             REASON_MEDIATED_PMU);
}

static void examine_pebs(struct findings *findings, const struct traits *host)
{
    examine_pebs_safety(findings, host);
    examine_shared_pmu(findings, host);
    if (findings->blockers.count) {
        const char *first;

        /* So that nobody mends the others and only then learns of this. */
        if (host->class == CLASS_EPT_FRIENDLY && host->nested == STATE_NO &&
            host->kvm_pmu == STATE_YES && host->kvm_pebs == STATE_NO &&
            release_knows_cpu(host, &first) == STATE_NO)
            add_too_old(&findings->blockers, host, first);
        return;
    }
    if (host->kvm_asked)
        measure_pebs(findings, host);
    else
        predict_pebs(findings, host);

    block_if(findings,
             !findings->blockers.count && !host->kernel.backports &&
                 kernel_has_fix(host->kernel, FIX_PEBS_FORCED_ON) == STATE_NO,
             REASON_BELOW_PEBS_FORCED_ON);
    block_if(findings,
             is_clear(findings) && !host->our_adaptive && host->model &&
                 host->model->flags & MODEL_FEW_EVENTS,
             REASON_FEW_EVENTS);
}

static void examine_adaptive(struct findings *findings, const struct traits *host)
{
    inherit(findings);
    block_if(findings, !host->our_adaptive || host->kvm_adaptive == STATE_NO, REASON_NO_ADAPTIVE);
}

static void examine_mem(struct findings *findings, const struct traits *host)
{
    inherit(findings);
    block_if(findings, !host->our_adaptive, REASON_NO_LOAD_LATENCY);
}

/* vmx_get_perf_capabilities() */
static void examine_lbr_offer(struct findings *findings, const struct traits *host)
{
    block_if(findings, host->arch_lbr == STATE_YES && host->kvm_lbr != STATE_YES, REASON_ARCH_LBR);
    examine_shared_pmu(findings, host);
    if (findings->blockers.count || host->kvm_lbr == STATE_YES)
        return;

    if (kernel_at_least(host->kernel, 5, 12) == STATE_NO)
        add_too_old(host->kvm_asked ? &findings->blockers : predicted_no(findings, host), host,
                    "5.12");
    else if (host->kvm_lbr == STATE_NO)
        reasons_add(&findings->blockers, REASON_KVM_NO_LBR);
    else if (host->kvm_asked || host->nested == STATE_YES || !host->model)
        need_fact(findings, host, FACT_KVM_PERF_CAPABILITIES);
    else if (!(host->model->flags & MODEL_LBR_CALLSTACK))
        reasons_add(predicted_no(findings, host), REASON_KVM_NO_LBR);
}

static void examine_lbr(struct findings *findings, const struct traits *host)
{
    examine_lbr_offer(findings, host);
    block_if(findings, is_clear(findings) && !host->our_module, REASON_LBR_LEAK);
}

static void examine_pt(struct findings *findings, const struct traits *host)
{
    enum state offered = facts_leaf_bit(host->facts, FACT_KVM_CPUID_7, EBX, CPUID_7_EBX_PT);

    if (offered == STATE_YES)
        block_if(findings, !host->our_pt, REASON_PT_BROKEN);
    else if (host->pt == STATE_NO)
        reasons_add(&findings->blockers, REASON_NO_PT);
    else if (offered == STATE_NO || is_dump(host) ||
             facts_flag(host->facts, FACT_PT_MODE) == STATE_NO)
        reasons_add(&findings->blockers, REASON_KVM_NO_PT);
    else
        need_fact(findings, host, FACT_KVM_CPUID_7);
}

static void examine_via_pt(struct findings *findings, const struct traits *host)
{
    enum state offered =
        facts_number_bit(host->facts, FACT_KVM_PERF_CAPABILITIES, PERF_CAP_PEBS_VIA_PT);

    /* With both on, our modules offer it wherever the CPU has it. */
    if (!host->our_pt || !host->our_adaptive)
        reasons_add(&findings->blockers, REASON_KVM_NO_PEBS_VIA_PT);
    else if (offered == STATE_NO)
        reasons_add(&findings->blockers, REASON_NO_PEBS_VIA_PT);
    else
        need_fact(findings, host, FACT_KVM_PERF_CAPABILITIES);
}

static void examine_migratable(struct findings *findings, const struct traits *host)
{
    const struct emulator emulator = emulator_from_facts(host->facts);

    inherit(findings);
    block_if(findings, emulator.has_pebs == STATE_NO, REASON_NO_QEMU);
    if (emulator.has_pebs == STATE_UNKNOWN)
        need_fact(findings, host, FACT_QEMU_PEBS);
    if (emulator.outdated)
        reasons_add_detail(&findings->blockers, REASON_QEMU_OUTDATED, "%s against %s",
                           emulator.version, emulator.stock_version);
}

static void examine_offcore(struct findings *findings, const struct traits *host)
{
    inherit(findings);
    block_if(findings, !host->our_offcore, REASON_NO_OFFCORE);
}

static void examine_frontend(struct findings *findings, const struct traits *host)
{
    inherit(findings);
    block_if(findings, !host->our_frontend, REASON_NO_FRONTEND);
}

static void examine_topdown(struct findings *findings, const struct traits *host)
{
    inherit(findings);
    block_if(findings, !host->our_topdown, REASON_NO_TOPDOWN);
}

/* intel_ds_init() */
static void decide_host_via_pt(const struct traits *host, struct answer *answer)
{
    enum state announced =
        facts_number_bit(host->facts, FACT_PERF_CAPABILITIES, PERF_CAP_PEBS_VIA_PT);
    bool measured = announced != STATE_UNKNOWN && !is_dump(host);
    const struct cpu_model *model = host->model;
    struct findings findings = { 0 };

    if (announced == STATE_UNKNOWN && model && model->flags & MODEL_PEBS_VIA_PT)
        announced = STATE_YES;
    else if (announced == STATE_UNKNOWN && model && model->silicon != SILICON_BY_FORMAT)
        announced = STATE_NO;

    if (host->intel == STATE_NO) {
        reasons_add(&findings.blockers, REASON_NOT_INTEL);
    } else {
        block_if(&findings, host->pebs == STATE_NO, REASON_NO_PEBS);
        block_if(&findings, host->pt == STATE_NO, REASON_NO_PT);
        block_if(&findings, announced == STATE_NO || host->hybrid == STATE_YES,
                 REASON_NO_PEBS_VIA_PT);
    }
    if (announced == STATE_UNKNOWN)
        need_fact(&findings, host, FACT_PERF_CAPABILITIES);
    need_fact(&findings, host, FACT_CPUID_7);
    block_if(&findings,
             is_clear(&findings) && facts_flag(host->facts, FACT_NMI_WATCHDOG) == STATE_YES,
             REASON_PEBS_OUTPUT_KEPT);
    conclude(host, &findings, measured, answer);
}

static enum state offers_pebs(const struct traits *host, const struct answer *pebs)
{
    const char *first;

    if (host->kvm_pebs != STATE_UNKNOWN)
        return host->kvm_pebs;
    if (host->intel == STATE_NO || host->pebs == STATE_NO || host->kvm_pmu == STATE_NO)
        return STATE_NO;
    if (pebs->state == STATE_YES || answer_is_only(pebs, REASON_FEW_EVENTS))
        return STATE_YES;

    /* A patched kernel can offer anything; only a dump is assumed to get a stock one. */
    if (!is_dump(host) || !host->kernel.known || host->kernel.backports)
        return STATE_UNKNOWN;
    if (host->class == CLASS_SKYLAKE || host->hybrid == STATE_YES ||
        release_knows_cpu(host, &first) == STATE_NO)
        return STATE_NO;
    return host->class == CLASS_EPT_FRIENDLY ? STATE_YES : STATE_UNKNOWN;
}

/* Where it is not known what KVM offers, it may. */
static capability_set find_leaks(const struct traits *host, const struct verdict *verdict)
{
    const struct answer *lbr = &verdict->capability[CAPABILITY_LBR];
    const struct answer *pt = &verdict->capability[CAPABILITY_PT];
    capability_set leaks = 0;

    if (reasons_contain(&lbr->reasons, REASON_LBR_LEAK) ||
        (!host->our_module && (host->kvm_lbr == STATE_YES || lbr->state == STATE_UNKNOWN)))
        leaks |= capability_bit(CAPABILITY_LBR);
    if (reasons_contain(&pt->reasons, REASON_PT_BROKEN) ||
        (pt->state == STATE_UNKNOWN && facts_flag(host->facts, FACT_PT_MODE) == STATE_YES))
        leaks |= capability_bit(CAPABILITY_PT);
    return leaks;
}

static void decide_capabilities(const struct traits *host, struct verdict *verdict)
{
    static void (*const rules[CAPABILITY_COUNT])(struct findings *, const struct traits *) = {
#define CAPABILITY(code, name, property, needs, rule, ...) rule,
#include "model/capabilities.inc"
#undef CAPABILITY
    };
    struct findings all[CAPABILITY_COUNT];

    FOR_EACH_CAPABILITY(capability) {
        struct findings needed = { 0 }, *findings = &all[capability];

        for (enum capability other = capability; other-- > 0;)
            if (capability_in(capability_with_needs(capability), other))
                merge(&needed, &all[other]);

        *findings = (struct findings){ .needed = &needed };
        if (host->intel == STATE_NO && capability != CAPABILITY_COUNTERS) {
            reasons_add(&findings->blockers, REASON_NOT_INTEL);
        } else {
            rules[capability](findings, host);
            inherit(findings);
        }
        if (host->facts->failure[capability].seen)
            reasons_add_detail(&findings->blockers, host->facts->failure[capability].reason,
                               "seen by verify");
        conclude(host, findings, host->kvm_asked, &verdict->capability[capability]);
    }
}

void verdict_decide(const struct facts *facts, struct verdict *verdict)
{
    const struct traits host = traits_from_facts(facts);

    memset(verdict, 0, sizeof(*verdict));
    verdict->source = facts->source;
    verdict->origin = facts->origin;
    verdict->class = host.class;
    verdict->model = host.model;
    verdict->memory_total = facts->item[FACT_MEMORY_TOTAL].number;
    verdict->pool = pool_key_from_facts(facts);
    verdict->emulator = emulator_from_facts(facts);
    verdict->lbr_format =
        host.kvm_lbr == STATE_UNKNOWN
            ? -1
            : (int)PERF_CAP_LBR_FORMAT(facts->item[FACT_KVM_PERF_CAPABILITIES].number);
    traits_describe_cpu(&host, verdict->cpu, sizeof(verdict->cpu));
    if (facts->item[FACT_KERNEL_RELEASE].read)
        text_format(verdict->kernel, sizeof(verdict->kernel), "%s",
                    facts->item[FACT_KERNEL_RELEASE].text);

    decide_capabilities(&host, verdict);
    decide_host_via_pt(&host, &verdict->host_pebs_via_pt);

    const struct answer *pebs = &verdict->capability[CAPABILITY_PEBS];
    verdict->offers_pebs = offers_pebs(&host, pebs);
    verdict->offers_invtsc =
        facts_leaf_bit(facts, FACT_KVM_CPUID_80000007, EDX, CPUID_80000007_EDX_INVTSC);
    verdict->unsafe = verdict->offers_pebs == STATE_YES && pebs->state == STATE_NO &&
                      !answer_is_only(pebs, REASON_FEW_EVENTS);
    verdict->leaks = find_leaks(&host, verdict);
    verdict->keeps_pmu_state = !host.our_module;
    verdict->may_build_qemu = remedy_may_build_qemu(&host);
    jobs_decide(&host, verdict);
    warnings_collect(&host, verdict);
}
