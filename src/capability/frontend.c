/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frontend_retired events. */
#include <errno.h>

#include "base/text.h"
#include "capability/definition.h"
#include "trial/counting.h"
#include "trial/pmu.h"

#define FRONTEND_RETIRED 0x01c6
#define FRONTEND_RETIRED_REDWOOD_COVE 0x03c6
#define FRONTEND_L1I_MISS 0x12

static void examine(struct findings *findings, const struct traits *host)
{
    findings_inherit(findings);
    block_if(findings, !host->our_adaptive || facts_flag(host->facts, FACT_FRONTEND) != STATE_YES,
             REASON_NO_FRONTEND);
}

static int count_frontend_misses(struct observation *observation)
{
    char pmu_name[32];

    /* Where the kernel lacks this file, the event's number means something else. */
    if (!pmu_has_file("format/frontend"))
        return -ENOENT;
    pmu_read_line("caps/pmu_name", pmu_name, sizeof(pmu_name));

    bool redwood_cove = text_after(pmu_name, "granite_rapids") ||
                        text_after(pmu_name, "meteorlake") || text_after(pmu_name, "panthercove");

    return count_misses((struct perf_event_attr){ .type = PERF_TYPE_RAW,
                                                  .config = redwood_cove
                                                                ? FRONTEND_RETIRED_REDWOOD_COVE
                                                                : FRONTEND_RETIRED,
                                                  .config1 = FRONTEND_L1I_MISS },
                        observation);
}

static enum reason_code blame(const struct symptoms *symptoms)
{
    return blame_counting(symptoms, TRIAL_FRONTEND, REASON_NO_FRONTEND);
}

const struct trial_definition trial_FRONTEND = {
    .run = count_frontend_misses,
    .blame = blame,
};

static void try_in_guest(struct session *session, struct measurement *measurement)
{
    uint64_t event = traits_model_has(session->host, MODEL_REDWOOD_COVE)
                         ? FRONTEND_RETIRED_REDWOOD_COVE
                         : FRONTEND_RETIRED;

    if (!vm_wrmsr(&session->vm, MSR_FRONTEND, FRONTEND_L1I_MISS))
        return;
    measurement->seen = session_count(session, event, ROUTINE_MISSES, SESSION_MISSES);
    measurement_judge_misses(session_count(session, event, ROUTINE_LOADS, SESSION_MISSES),
                             measurement);
}

const struct capability_definition capability_FRONTEND = {
    .examine = examine,
    .cures = { { REASON_NO_FRONTEND, has_large_cores, BY_FULL_PMU } },
    .proofs = PROVED_BY(TRIAL_FRONTEND),
    .verify = try_in_guest,
};
