/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last branches, for branch stacks and call stacks. */
#include "capability/definition.h"

/* vmx_get_perf_capabilities() */
static void examine_offer(struct findings *findings, const struct traits *host)
{
    block_if(findings, host->arch_lbr == STATE_YES && host->kvm_lbr != STATE_YES, REASON_ARCH_LBR);
    need_pmu_mode(findings, host, host->our_module && host->kvm_lbr == STATE_YES);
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

static void examine(struct findings *findings, const struct traits *host)
{
    examine_offer(findings, host);
    block_if(findings, findings_are_clear(findings) && !host->our_module, REASON_LBR_LEAK);
}

/* Where it is not known what KVM offers, it may. */
static bool leaks(const struct traits *host, const struct answer *answer)
{
    return reasons_contain(&answer->reasons, REASON_LBR_LEAK) ||
           (!host->our_module && (host->kvm_lbr == STATE_YES || answer->state == STATE_UNKNOWN));
}

static bool has_branches(const struct sample *sample)
{
    const struct perf_branch_entry *entries = (const void *)(sample->rest + 1);
    uint64_t ours = 0;

    for (uint64_t i = 0; i < sample->rest[0]; i++)
        ours += entries[i].from == (uintptr_t)workload_branch &&
                entries[i].to == (uintptr_t)workload_run;
    return ours >= 4 && ours * 2 > sample->rest[0];
}

static enum reason_code blame(const struct symptoms *symptoms)
{
    if (!kernel_knows_cpu(symptoms))
        return REASON_KERNEL_UNAWARE;
    return in_guest(symptoms) ? REASON_LBR_HIDDEN : REASON_NO_SAMPLES;
}

const struct trial_definition trial_LBR = {
    .sampling = { { HARDWARE_EVENT(INSTRUCTIONS, 10007, 0), .sample_type = PERF_SAMPLE_BRANCH_STACK,
                    .branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER },
                  has_branches },
    .blame = blame,
};

/* Stock KVM can lose the entries when the host switches tasks, as it does a real guest's. */
static void try_in_guest(struct session *session, struct measurement *measurement)
{
    for (int tries = 0; tries < 3 && (tries == 0 || measurement->right < measurement->seen);
         tries++) {
        *measurement = (struct measurement){ .wanted = 16 };
        session_start_lbr(session);
        vm_run(&session->vm, ROUTINE_LOADS, 100);
        session_read_lbr(session, measurement);
    }
}

const struct capability_definition capability_LBR = {
.examine = examine,
.leaks = leaks,
.cures = {
{ REASON_ARCH_LBR, can_run_modules, BY_FULL_PMU },
{ REASON_MEDIATED_PMU, can_give_pebs, BY_FULL_PMU },
{ REASON_LBR_LEAK, .if_missing = BY_SETUP, .other_kernel = "Give the guests that you trust leaks='allow' in the policy. " MODULES_DO_NOT_FIT },
},
.proofs = PROVED_BY(TRIAL_LBR),
.verify = try_in_guest,
};
