/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Precise samples, in the basic record. */
#include "capability/pebs.h"

/* The cases in which PEBS is out of the question, whatever KVM says. */
static void examine_safety(struct findings *findings, const struct traits *host)
{
    const struct facts *facts = host->facts;
    bool bare_metal = host->nested != STATE_YES;

    block_if(findings, !bare_metal, REASON_NESTED);
    block_if(findings, bare_metal && host->pebs == STATE_NO, REASON_NO_PEBS);
    block_if(findings, host->class == CLASS_SKYLAKE, REASON_SKYLAKE_CLASS);
    block_if(findings, traits_has_arch_pebs(host) && !host->our_adaptive, REASON_ARCH_PEBS);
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

static void examine(struct findings *findings, const struct traits *host)
{
    examine_safety(findings, host);
    need_pmu_mode(findings, host, host->our_adaptive);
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
             findings_are_clear(findings) && !host->our_adaptive && host->model &&
                 host->model->flags & MODEL_FEW_EVENTS,
             REASON_FEW_EVENTS);
}

enum state pebs_is_offered(const struct traits *host, const struct answer *answer)
{
    const char *first;

    if (host->kvm_pebs != STATE_UNKNOWN)
        return host->kvm_pebs;
    if (host->intel == STATE_NO || host->pebs == STATE_NO || host->kvm_pmu == STATE_NO)
        return STATE_NO;
    if (answer->state == STATE_YES || answer_is_only(answer, REASON_FEW_EVENTS))
        return STATE_YES;

    /* A patched kernel can offer anything; only a dump is assumed to get a stock one. */
    if (!is_dump(host) || !host->kernel.known || host->kernel.backports)
        return STATE_UNKNOWN;
    if (host->class == CLASS_SKYLAKE || host->hybrid == STATE_YES ||
        release_knows_cpu(host, &first) == STATE_NO)
        return STATE_NO;
    return host->class == CLASS_EPT_FRIENDLY ? STATE_YES : STATE_UNKNOWN;
}

static struct job_limit limit(const struct traits *host, enum job job)
{
    if (job == JOB_PRECISE_LOADS && traits_model_has(host, MODEL_SHORT_PERIOD_BUG) &&
        !host->our_module)
        return (struct job_limit){ STATE_NO, REASON_SHORT_PERIOD };
    if (job == JOB_INSTRUCTIONS_PP && !host->our_adaptive &&
        !traits_model_has(host, MODEL_BASIC_INSTRUCTIONS))
        return (struct job_limit){ STATE_NO, REASON_NO_ADAPTIVE };
    return (struct job_limit){ STATE_YES };
}

static bool on_the_branch(const struct sample *sample)
{
    return sample->exact && sample->ip == (uintptr_t)workload_branch;
}

const struct trial_definition trial_LOADS = {
    .sampling = { { PRECISE_LOADS }, sample_is_on_the_load },
};

const struct trial_definition trial_INSTRUCTIONS_PP = {
    .sampling = { { HARDWARE_EVENT(INSTRUCTIONS, 10007, 2) }, sample_is_exactly_in_loop },
};

const struct trial_definition trial_BRANCHES_PP = {
    .sampling = { { HARDWARE_EVENT(BRANCH_INSTRUCTIONS, 2003, 2) }, on_the_branch },
};

static void try_in_guest(struct session *session, struct measurement *measurement)
{
    measurement->wanted = SESSION_ITERATIONS / SESSION_PERIOD;
    session_sample(session, 0, EVENT_LOADS, record_is_on_the_load, measurement);
}

/* Only the first four can count loads. */
void try_other_counters(struct session *session, struct measurement *measurement)
{
    for (unsigned counter = 1; counter < 4 && !measurement->seen; counter++)
        session_sample(session, counter, EVENT_LOADS, record_is_on_the_load, measurement);
}

void try_counting_loads(struct session *session, struct measurement *measurement)
{
    session_count_exactly(session, EVENT_LOADS, measurement);
}

const struct capability_definition capability_PEBS = {
.examine = examine,
.limit = limit,
.cures = {
{ REASON_FEW_EVENTS, can_give_pebs, BY_FULL_PMU },
{ REASON_SHORT_PERIOD, can_give_pebs, BY_FULL_PMU },
{ REASON_MEDIATED_PMU, can_give_pebs, BY_FULL_PMU },
{ REASON_ARCH_PEBS, can_give_pebs, BY_MEDIATED_PMU },
},
.proofs = PROVED_BY(TRIAL_LOADS),
.verify = try_in_guest,
};
