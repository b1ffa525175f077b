/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verdict/verdict.h"

#include "base/text.h"
#include "capability/pebs-via-pt.h"
#include "capability/pebs.h"
#include "verdict/jobs.h"
#include "verdict/remedy.h"
#include "verdict/warnings.h"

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

static void decide_capabilities(const struct traits *host, struct verdict *verdict)
{
    struct findings all[CAPABILITY_COUNT];

    FOR_EACH_CAPABILITY(capability) {
        const struct capability_definition *definition = capability_definitions[capability];
        struct findings needed = { 0 }, *findings = &all[capability];

        for (enum capability other = capability; other-- > 0;)
            if (capability_in(capability_with_needs(capability), other))
                findings_merge(&needed, &all[other]);

        *findings = (struct findings){ .needed = &needed };
        if (host->intel == STATE_NO && capability != CAPABILITY_COUNTERS) {
            reasons_add(&findings->blockers, REASON_NOT_INTEL);
        } else {
            definition->examine(findings, host);
            findings_inherit(findings);
        }
        if (host->facts->failure[capability].seen)
            reasons_add_detail(&findings->blockers, host->facts->failure[capability].reason,
                               "seen by verify");
        conclude(host, findings, host->kvm_asked, &verdict->capability[capability]);
        if (definition->leaks && definition->leaks(host, &verdict->capability[capability]))
            verdict->leaks |= capability_bit(capability);
    }
}

static void decide_host_via_pt(const struct traits *host, struct answer *answer)
{
    struct findings findings = { 0 };
    bool measured = pebs_via_pt_examine_host(&findings, host);

    conclude(host, &findings, measured, answer);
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
    verdict->offers_pebs = pebs_is_offered(&host, pebs);
    verdict->offers_invtsc =
        facts_leaf_bit(facts, FACT_KVM_CPUID_80000007, EDX, CPUID_80000007_EDX_INVTSC);
    verdict->unsafe = verdict->offers_pebs == STATE_YES && pebs->state == STATE_NO &&
                      !answer_is_only(pebs, REASON_FEW_EVENTS);
    verdict->keeps_pmu_state = !host.our_module;
    verdict->may_build_qemu = remedy_may_build_qemu(&host);
    jobs_decide(&host, verdict);
    warnings_collect(&host, verdict);
}
