/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "explain/causes.h"

const char *const likelihood_names[LIKELIHOOD_COUNT] = { "likely", "possible", "ruled-out" };

enum relation {
    HOST_LACKS,    /* it is the host's reason for lacking the capability */
    GUEST_LACKS,   /* a guest is without the capability, whoever has withheld it */
    SPOILS,        /* it takes a guest that has the capability */
    HOST_COMPETES, /* the same, and a user of perf on the host */
};

/* Within a relation, the commoner causes come first. */
static const struct relevance {
    enum reason_code cause;
    enum capability capability;
    enum relation relation;
} relevances[] = {
    { REASON_PEBS_HIDDEN, CAPABILITY_PEBS, GUEST_LACKS },
    { REASON_LBR_HIDDEN, CAPABILITY_LBR, GUEST_LACKS },
    { REASON_NO_VPMU, CAPABILITY_COUNTERS, GUEST_LACKS },
    { REASON_PMU_DISABLED, CAPABILITY_COUNTERS, HOST_LACKS },
    { REASON_KVM_NO_PEBS, CAPABILITY_PEBS, HOST_LACKS },
    { REASON_NO_ADAPTIVE, CAPABILITY_PEBS_ADAPTIVE, HOST_LACKS },
    { REASON_NO_LOAD_LATENCY, CAPABILITY_PEBS_MEM, HOST_LACKS },
    { REASON_NO_OFFCORE, CAPABILITY_OFFCORE, HOST_LACKS },
    { REASON_NO_FRONTEND, CAPABILITY_FRONTEND, HOST_LACKS },
    { REASON_NO_TOPDOWN, CAPABILITY_TOPDOWN, HOST_LACKS },
    { REASON_ARCH_LBR, CAPABILITY_LBR, HOST_LACKS },
    { REASON_KVM_NO_PT, CAPABILITY_PT, HOST_LACKS },
    { REASON_KVM_NO_PEBS_VIA_PT, CAPABILITY_PEBS_VIA_PT, HOST_LACKS },
    { REASON_PEBS_SUPPRESSED, CAPABILITY_PEBS, HOST_COMPETES },
    { REASON_LOSS_HOST_IN_USE, CAPABILITY_PEBS, HOST_COMPETES },
    { REASON_LOSS_NOT_SCHEDULED, CAPABILITY_COUNTERS, HOST_COMPETES },
    { REASON_LOSS_CROSS_MAPPED, CAPABILITY_PEBS, HOST_COMPETES },
    { REASON_LOSS_LBR, CAPABILITY_LBR, HOST_COMPETES },
    { REASON_LOSS_TOPDOWN, CAPABILITY_TOPDOWN, HOST_COMPETES },
    { REASON_LOSS_OFFCORE, CAPABILITY_OFFCORE, HOST_COMPETES },
    { REASON_LOSS_PT, CAPABILITY_PT, HOST_COMPETES },
    { REASON_FORMAT_0, CAPABILITY_PEBS, SPOILS },
    { REASON_STALE_STATE, CAPABILITY_PEBS, SPOILS },
    { REASON_LOSS_NESTED, CAPABILITY_PEBS, SPOILS },
    { REASON_LOSS_RECORD_LATE, CAPABILITY_PEBS, SPOILS },
    { REASON_LOSS_FILTERED, CAPABILITY_PEBS_ADAPTIVE, SPOILS },
    { REASON_LOSS_MIXED_FORMATS, CAPABILITY_PEBS_ADAPTIVE, SPOILS },
    { REASON_LOSS_WITHOUT_LBR, CAPABILITY_PEBS_ADAPTIVE, SPOILS },
    { REASON_PEBS_OUTPUT_KEPT, CAPABILITY_PEBS_VIA_PT, SPOILS },
};

struct machine {
    enum state has[CAPABILITY_COUNT]; /* for a guest, or inside one for itself */
    enum state watchdog;
    bool has_perf_users;
    const struct verdict *host; /* NULL inside a guest */
};

void causes_of_job(enum job job, struct reasons *causes)
{
    capability_set needs = 0;

    FOR_EACH_CAPABILITY_IN(each, job_definitions[job].needs)
        needs |= capability_with_needs(each);
    /* What it needs itself, before what that needs in turn. */
    FOR_EACH(each, relevances)
        if (capability_in(job_definitions[job].needs, each->capability) && each->relation < SPOILS)
            reasons_add(causes, each->cause);
    FOR_EACH(each, relevances)
        if (capability_in(needs, each->capability) && each->relation != SPOILS)
            reasons_add(causes, each->cause);
    reasons_add(causes, REASON_PERF_DENIED);
}

static const struct relevance *relevance_of(enum reason_code cause)
{
    FOR_EACH(each, relevances)
        if (each->cause == cause)
            return each;
    return NULL;
}

static bool host_names(const struct verdict *host, enum reason_code cause)
{
    FOR_EACH(answer, host->capability)
        if (answer->state == STATE_NO && reasons_contain(&answer->reasons, cause))
            return true;
    FOR_EACH(limit, host->job_limit)
        if (limit->state == STATE_NO && limit->reason == cause)
            return true;
    return false;
}

static enum likelihood judge(const struct machine *machine, enum reason_code cause)
{
    const struct relevance *relevance = relevance_of(cause);

    /* It is on by default, and harms only a guest that uses every counter. */
    if (cause == REASON_NMI_WATCHDOG)
        return machine->watchdog == STATE_NO ? CAUSE_RULED_OUT : CAUSE_POSSIBLE;
    if (machine->host && host_names(machine->host, cause))
        return CAUSE_LIKELY;
    if (!relevance)
        return CAUSE_POSSIBLE;

    enum state has = machine->has[relevance->capability];
    switch (relevance->relation) {
    case HOST_LACKS:
        return has == STATE_YES ? CAUSE_RULED_OUT : CAUSE_POSSIBLE;
    case GUEST_LACKS:
        if (cause != REASON_NO_VPMU && machine->has[CAPABILITY_COUNTERS] == STATE_NO)
            return CAUSE_RULED_OUT;
        return has == STATE_NO ? CAUSE_LIKELY : CAUSE_POSSIBLE;
    default:
        if (has == STATE_NO)
            return CAUSE_RULED_OUT;
        return relevance->relation == HOST_COMPETES && machine->has_perf_users ? CAUSE_LIKELY
                                                                               : CAUSE_POSSIBLE;
    }
}

/* In a guest the verdict is about nested guests. Only what its own CPUID denies is of use. */
static struct machine describe_machine(const struct facts *facts, const struct verdict *verdict,
                                       bool has_perf_users)
{
    const struct traits traits = traits_from_facts(facts);
    struct machine machine = { 0 };

    if (traits.nested != STATE_YES) {
        machine = (struct machine){ .watchdog = facts_flag(facts, FACT_NMI_WATCHDOG),
                                    .has_perf_users = has_perf_users,
                                    .host = verdict };
        FOR_EACH_CAPABILITY(each)
            machine.has[each] = verdict->capability[each].state;
    } else if (traits.intel == STATE_YES) {
        FOR_EACH_CAPABILITY(each)
            if (traits.pmu == STATE_NO ||
                (traits.pebs == STATE_NO &&
                 capability_in(capability_with_needs(each), CAPABILITY_PEBS)))
                machine.has[each] = STATE_NO;
    }
    return machine;
}

/* Why the host lacks what the causes are about, with its own fixes. */
static void find_host_reasons(const struct verdict *host, struct explanation *explanation,
                              struct reasons *reasons)
{
    capability_set lacking = 0;
    struct answer answer;

    if (explanation->job >= 0) {
        const struct goal goal = goal_of_job((enum job)explanation->job);

        goal_answer(&goal, host, &answer);
        explanation->works = answer.state;
        if (answer.state == STATE_NO)
            reasons_extend(reasons, &answer.reasons);
        return;
    }
    FOR_EACH_REASON(cause, &explanation->causes) {
        const struct relevance *relevance = relevance_of(cause->code);

        if (relevance && relevance->relation < SPOILS)
            lacking |= capability_bit(relevance->capability);
    }
    FOR_EACH_CAPABILITY_IN(each, lacking)
        if (host->capability[each].state == STATE_NO)
            reasons_extend(reasons, &host->capability[each].reasons);
}

void explanation_rank(struct explanation *explanation, const struct facts *facts,
                      bool has_perf_users)
{
    struct reasons ranked = { 0 };
    struct verdict verdict;

    verdict_decide(facts, &verdict);

    const struct machine machine = describe_machine(facts, &verdict, has_perf_users);
    if (machine.host)
        find_host_reasons(&verdict, explanation, &ranked);
    FOR_EACH_REASON(reason, &ranked)
        explanation->likelihood[reason->code] = CAUSE_LIKELY;

    for (enum likelihood likelihood = 0; likelihood < LIKELIHOOD_COUNT; likelihood++)
        FOR_EACH_REASON(cause, &explanation->causes) {
            if (reasons_contain(&ranked, cause->code) || judge(&machine, cause->code) != likelihood)
                continue;
            reasons_add_copy(&ranked, cause);
            explanation->likelihood[cause->code] = likelihood;
        }
    explanation->causes = ranked;
}
