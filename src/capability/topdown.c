/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The counter of slots, and the metrics that divide it. */
#include <errno.h>

#include "capability/definition.h"
#include "trial/counting.h"
#include "trial/pmu.h"

#define SLOTS 0x0400
#define FIRST_METRIC 0x8000 /* retiring, then bad speculation, the front end and the back end */
#define SLOTS_COUNTER (FIRST_FIXED_COUNTER + 3)
#define ENABLE_METRICS (UINT64_C(1) << 48)

static void examine(struct findings *findings, const struct traits *host)
{
    findings_inherit(findings);
    block_if(findings,
             !host->our_adaptive || facts_number_bit(host->facts, FACT_KVM_PERF_CAPABILITIES,
                                                     PERF_CAP_METRICS) != STATE_YES,
             REASON_NO_TOPDOWN);
}

/* The four metrics add up to the slots, and the loop's instructions are among those that retire. */
static int count_topdown_slots(struct observation *observation)
{
    CLEANUP(event_close) struct event slots = EVENT_NONE;
    struct event metrics[] = { EVENT_NONE, EVENT_NONE, EVENT_NONE, EVENT_NONE };
    struct {
        uint64_t events, slots, metrics[4];
    } group = { 0 };
    uint64_t config = FIRST_METRIC, sum = 0;

    /* Where the kernel lacks this file, the event's number means something else. */
    if (!pmu_has_file("events/slots"))
        return -ENOENT;

    int r =
        event_open(&slots,
                   (struct perf_event_attr){
                       .type = PERF_TYPE_RAW, .config = SLOTS, .read_format = PERF_FORMAT_GROUP },
                   NULL);
    FOR_EACH(metric, metrics) {
        if (r == 0)
            r = event_open(metric,
                           (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = config },
                           &slots);
        config += 0x100;
    }
    if (r == 0)
        r = count_loop(&slots, workload_run, WORKLOAD_BURST, &group, sizeof(group));
    FOR_EACH(metric, metrics)
        event_close(metric);

    FOR_EACH(part, group.metrics)
        sum += *part;
    observation->seen = group.slots;
    if (sum > group.slots - group.slots / 10 && sum < group.slots + group.slots / 10 &&
        group.metrics[0] >= (uint64_t)WORKLOAD_BURST * WORKLOAD_INSTRUCTIONS / 2)
        observation->right = group.slots;
    return r;
}

static enum reason_code blame(const struct symptoms *symptoms)
{
    return blame_counting(symptoms, TRIAL_TOPDOWN, REASON_NO_TOPDOWN);
}

const struct trial_definition trial_TOPDOWN = {
    .run = count_topdown_slots,
    .blame = blame,
};

/* The first four metrics are shares of 255, and each iteration takes two slots at the least. */
static void try_in_guest(struct session *session, struct measurement *measurement)
{
    uint64_t metrics = 0, sum = 0;

    measurement->wanted = 2 * SESSION_ITERATIONS;
    if (!session_program(session, SLOTS_COUNTER, 0, 0) ||
        !vm_wrmsr(&session->vm, MSR_GLOBAL_CTRL, UINT64_C(1) << SLOTS_COUNTER | ENABLE_METRICS))
        return;
    vm_run(&session->vm, ROUTINE_LOADS, SESSION_ITERATIONS);
    vm_rdmsr(&session->vm, MSR_SLOTS, &measurement->seen);
    vm_rdmsr(&session->vm, MSR_METRICS, &metrics);
    for (unsigned i = 0; i < 4; i++)
        sum += metrics >> 8 * i & 0xff;
    measurement->right = sum >= 245 && sum <= 265 && metrics & 0xff ? measurement->seen : 0;
}

const struct capability_definition capability_TOPDOWN = {
    .examine = examine,
    .cures = { { REASON_NO_TOPDOWN, has_large_cores, BY_FULL_PMU } },
    .proofs = PROVED_BY(TRIAL_TOPDOWN),
    .verify = try_in_guest,
};
