/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Intel PT, the trace of every branch. */
#include "capability/definition.h"

#define WITHOUT_PT_MODE \
    "Take pt_mode=1 out of the options of kvm_intel, and run 'pebsprobe setup --request pt'."

static void examine(struct findings *findings, const struct traits *host)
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

static bool leaks(const struct traits *host, const struct answer *answer)
{
    return reasons_contain(&answer->reasons, REASON_PT_BROKEN) ||
           (answer->state == STATE_UNKNOWN && facts_flag(host->facts, FACT_PT_MODE) == STATE_YES);
}

/* A trace can go through EPT from Ice Lake on, which also brought version 5 of the PMU. */
static bool can_trace(const struct traits *host)
{
    return can_run_modules(host) && host->isolation != STATE_NO;
}

static int trace(struct observation *observation)
{
    return sampling_try_trace(false, observation);
}

static enum reason_code blame(const struct symptoms *symptoms)
{
    if (symptoms->machine.pt == STATE_YES)
        return REASON_NO_SAMPLES;
    return in_guest(symptoms) ? REASON_KVM_NO_PT : REASON_NO_PT;
}

const struct trial_definition trial_PT = {
    .run = trace,
    .blame = blame,
    .needs_no_counters = true,
};

/* The loop's branch is taken in every iteration but the last. */
static void try_in_guest(struct session *session, struct measurement *measurement)
{
    session_start_trace(session);
    vm_run(&session->vm, ROUTINE_LOADS, SESSION_ITERATIONS + 1);

    struct trace_summary summary = session_stop_trace(session);
    measurement->wanted = SESSION_ITERATIONS;
    measurement->seen = summary.taken;
    measurement->right =
        summary.taken == SESSION_ITERATIONS && !summary.malformed ? summary.taken : 0;
}

const struct capability_definition capability_PT = {
.examine = examine,
.leaks = leaks,
.cures = {
{ REASON_KVM_NO_PT, can_trace, BY_GUEST_PT },
{ REASON_PT_BROKEN, can_trace, WITHOUT_PT_MODE, WITHOUT_PT_MODE },
},
.proofs = PROVED_BY(TRIAL_PT),
.verify = try_in_guest,
};
