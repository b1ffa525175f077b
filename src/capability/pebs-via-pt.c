/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PEBS records that go into the trace. */
#include "capability/pebs-via-pt.h"

#define PEBS_TO_PT (UINT64_C(1) << 61)

static void examine(struct findings *findings, const struct traits *host)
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

/* intel_ds_init() */
bool pebs_via_pt_examine_host(struct findings *findings, const struct traits *host)
{
    enum state announced =
        facts_number_bit(host->facts, FACT_PERF_CAPABILITIES, PERF_CAP_PEBS_VIA_PT);
    bool measured = announced != STATE_UNKNOWN && !is_dump(host);
    const struct cpu_model *model = host->model;

    if (announced == STATE_UNKNOWN && model && model->flags & MODEL_PEBS_VIA_PT)
        announced = STATE_YES;
    else if (announced == STATE_UNKNOWN && model && model->silicon != SILICON_BY_FORMAT)
        announced = STATE_NO;

    if (host->intel == STATE_NO) {
        reasons_add(&findings->blockers, REASON_NOT_INTEL);
    } else {
        block_if(findings, host->pebs == STATE_NO, REASON_NO_PEBS);
        block_if(findings, host->pt == STATE_NO, REASON_NO_PT);
        block_if(findings, announced == STATE_NO || host->hybrid == STATE_YES,
                 REASON_NO_PEBS_VIA_PT);
    }
    if (announced == STATE_UNKNOWN)
        need_fact(findings, host, FACT_PERF_CAPABILITIES);
    need_fact(findings, host, FACT_CPUID_7);
    block_if(findings,
             findings_are_clear(findings) &&
                 facts_flag(host->facts, FACT_NMI_WATCHDOG) == STATE_YES,
             REASON_PEBS_OUTPUT_KEPT);
    return measured;
}

static bool has_pebs_via_pt(const struct traits *host)
{
    return can_give_pebs(host) && (!host->model || host->model->flags & MODEL_PEBS_VIA_PT);
}

static int trace_loads(struct observation *observation)
{
    return sampling_try_trace(true, observation);
}

static enum reason_code blame(const struct symptoms *symptoms)
{
    if (!in_guest(symptoms) && !trial_works(symptoms, TRIAL_PT))
        return trial_PT.blame(symptoms);
    if (symptoms->seen->trial[TRIAL_PEBS_VIA_PT].error)
        return in_guest(symptoms) ? REASON_KVM_NO_PEBS_VIA_PT : REASON_NO_PEBS_VIA_PT;
    return other_output_came_first(symptoms, TRIAL_PEBS_VIA_PT, TRIAL_LOADS)
               ? REASON_PEBS_OUTPUT_KEPT
               : REASON_NO_SAMPLES;
}

const struct trial_definition trial_PEBS_VIA_PT = {
    .run = trace_loads,
    .blame = blame,
    .needs_no_counters = true,
};

/* Nothing may go to the DS area. */
static void try_in_guest(struct session *session, struct measurement *measurement)
{
    session_start_trace(session);
    if (vm_wrmsr(&session->vm, MSR_RELOAD_PMC0, -(uint64_t)SESSION_PERIOD & COUNTER_MASK) &&
        session_program(session, 0, EVENT_LOADS, SESSION_PERIOD))
        session_start_pebs(session, 1, 1 | PEBS_TO_PT);
    vm_run(&session->vm, ROUTINE_LOADS, SESSION_ITERATIONS);

    struct trace_summary trace = session_stop_trace(session);
    measurement->wanted = SESSION_ITERATIONS / SESSION_PERIOD;
    measurement->seen = trace.records;
    measurement->right = vm_take_records(&session->vm).count ? 0 : trace.right_records;
}

const struct capability_definition capability_PEBS_VIA_PT = {
    .examine = examine,
    .cures = { { REASON_KVM_NO_PEBS_VIA_PT, has_pebs_via_pt, BY_GUEST_PT,
                 "Use ordinary PEBS, or run the guest on Sierra Forest." } },
    .proofs = PROVED_BY(TRIAL_PEBS_VIA_PT),
    .verify = try_in_guest,
};
