/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A virtual PMU that counts, and samples by interrupts. */
#include "capability/definition.h"
#include "trial/counting.h"

static void examine(struct findings *findings, const struct traits *host)
{
    if (host->kvm_pmu == STATE_YES) {
        /* An older KVM offers counters there, which stand still on one kind of core. */
        block_if(findings, host->intel == STATE_YES && host->hybrid == STATE_YES, REASON_HYBRID);
        block_if(findings,
                 host->mediated && facts_flag(host->facts, FACT_NMI_WATCHDOG) == STATE_YES,
                 REASON_MEDIATED_WATCHDOG);
        block_if(findings, host->mediated && traits_has_arch_pebs(host) && !host->our_module,
                 REASON_MEDIATED_ARCH_PEBS);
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

/* The watchdog takes the fixed counter for cycles, and the guest's last event then reads zero. */
static struct job_limit limit(const struct traits *host, enum job job)
{
    /* A dump is taken for a host with default settings. */
    enum state watchdog = is_dump(host) ? STATE_YES : facts_flag(host->facts, FACT_NMI_WATCHDOG);

    if (job != JOB_STAT_FULL)
        return (struct job_limit){ STATE_YES };
    if (watchdog == STATE_UNKNOWN)
        return (struct job_limit){ STATE_UNKNOWN, REASON_FACT_UNREAD };
    return (struct job_limit){ state_of(watchdog == STATE_NO), REASON_NMI_WATCHDOG };
}

static int count_instructions(struct observation *observation)
{
    CLEANUP(event_close) struct event event = EVENT_NONE;
    const uint64_t expected = (uint64_t)WORKLOAD_BURST * WORKLOAD_INSTRUCTIONS;

    int r = event_open(&event,
                       (struct perf_event_attr){ .type = PERF_TYPE_HARDWARE,
                                                 .config = PERF_COUNT_HW_INSTRUCTIONS },
                       NULL);
    if (r == 0)
        r = count_loop(&event, workload_run, WORKLOAD_BURST, &observation->seen,
                       sizeof(observation->seen));
    if (observation->seen >= expected && observation->seen < expected + expected / 4)
        observation->right = observation->seen;
    return r;
}

const struct trial_definition trial_COUNTING = {
    .run = count_instructions,
    .any_vendor = true,
};

const struct trial_definition trial_SAMPLING = {
    .sampling = { { HARDWARE_EVENT(INSTRUCTIONS, 10007, 0) }, sample_is_in_loop },
    .any_vendor = true,
};

static void try_in_guest(struct session *session, struct measurement *measurement)
{
    session_count_exactly(session, EVENT_BRANCHES, measurement);
}

const struct capability_definition capability_COUNTERS = {
    .examine = examine,
    .limit = limit,
    .cures = { { REASON_MEDIATED_ARCH_PEBS, can_run_modules, .if_missing = BY_SETUP } },
    .proofs = PROVED_BY(TRIAL_COUNTING, TRIAL_SAMPLING),
    .verify = try_in_guest,
};
