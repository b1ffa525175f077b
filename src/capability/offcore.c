/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The events that count requests beyond the core, such as LLC-loads. */
#include <errno.h>

#include "capability/definition.h"
#include "trial/counting.h"
#include "trial/pmu.h"

#define OFFCORE_READS 1
#define OFFCORE_OWNERSHIP 2
#define OFFCORE_ANY_RESPONSE 0x10000
#define OFFMODULE_ANY_RESPONSE (UINT64_C(1) << 62)

static void examine(struct findings *findings, const struct traits *host)
{
    findings_inherit(findings);
    block_if(findings, !host->our_adaptive || facts_flag(host->facts, FACT_OFFCORE) != STATE_YES,
             REASON_NO_OFFCORE);
}

/* known_cores in the modules' extra_regs.c */
static bool has_known_offcore(const struct traits *host)
{
    return has_large_cores(host) || (can_give_pebs(host) && host->model->flags & MODEL_FEW_EVENTS);
}

/* For LLC-loads the kernel picks the off-core event and its value. */
static int count_offcore_reads(struct observation *observation)
{
    /* Where the kernel lacks both files, the event's number means something else. */
    if (!pmu_has_file("format/offcore_rsp") && !pmu_has_file("format/offmodule_rsp"))
        return -ENOENT;
    return count_misses(
        (struct perf_event_attr){ .type = PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_LL },
        observation);
}

static enum reason_code blame(const struct symptoms *symptoms)
{
    return blame_counting(symptoms, TRIAL_OFFCORE, REASON_NO_OFFCORE);
}

const struct trial_definition trial_OFFCORE = {
    .run = count_offcore_reads,
    .blame = blame,
};

static void try_in_guest(struct session *session, struct measurement *measurement)
{
    uint64_t event = traits_is_golden_cove(session->host) ? 0x012a : 0x01b7;
    bool offmodule = traits_model_has(session->host, MODEL_OFFMODULE);
    uint32_t msr = offmodule ? MSR_OFFMODULE_0 : MSR_OFFCORE_0;
    uint64_t any_response = offmodule ? OFFMODULE_ANY_RESPONSE : OFFCORE_ANY_RESPONSE;

    if (!vm_wrmsr(&session->vm, msr, any_response | OFFCORE_READS))
        return;
    measurement->seen = session_count(session, event, ROUTINE_MISSES, SESSION_MISSES);
    vm_wrmsr(&session->vm, msr, any_response | OFFCORE_OWNERSHIP);
    measurement_judge_misses(session_count(session, event, ROUTINE_MISSES, SESSION_MISSES),
                             measurement);
}

const struct capability_definition capability_OFFCORE = {
    .examine = examine,
    .cures = { { REASON_NO_OFFCORE, has_known_offcore, BY_FULL_PMU } },
    .proofs = PROVED_BY(TRIAL_OFFCORE),
    .verify = try_in_guest,
};
