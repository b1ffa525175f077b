/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The latency and the source of loads, for perf mem and perf c2c. */
#include <errno.h>
#include <string.h>

#include "capability/definition.h"
#include "trial/pmu.h"

#define EVENT_LOAD_LATENCY 0x01cd
#define EVENT_LOAD_LATENCY_ATOM 0x05d0
#define EVENT_LOADS_AUX 0x8203

static void examine(struct findings *findings, const struct traits *host)
{
    findings_inherit(findings);
    block_if(findings, !host->our_adaptive, REASON_NO_LOAD_LATENCY);
}

static bool sample_has_latency(const struct sample *sample)
{
    const union perf_mem_data_src source = { .val = sample->rest[2] };

    return sample_has_address(sample) && sample->rest[1] > 0 && source.mem_op & PERF_MEM_OP_LOAD;
}

/* Silicon times only some of the loads, hence the short period. */
static int sample_latency(struct observation *observation)
{
    char text[128];
    bool is_atom =
        pmu_read_line("events/mem-loads", text, sizeof(text)) && strstr(text, "event=0xd0");
    const struct sampling sampling = {
        .attributes = { .type = PERF_TYPE_RAW,
                        .config = is_atom ? EVENT_LOAD_LATENCY_ATOM : EVENT_LOAD_LATENCY,
                        .config1 = 3,
                        .sample_period = 211,
                        .precise_ip = 2,
                        .sample_type =
                            PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC },
        .is_right = sample_has_latency,
        /* Golden Cove gives the data source only in a group with this event. */
        .leader = pmu_has_file("events/mem-loads-aux") ? EVENT_LOADS_AUX : 0,
    };

    return sampling_try(&sampling, observation);
}

static enum reason_code blame(const struct symptoms *symptoms)
{
    bool is_withheld = in_guest(symptoms) && trial_works(symptoms, TRIAL_LOADS) &&
                       trial_works(symptoms, TRIAL_DATA_ADDRESS) &&
                       symptoms->seen->trial[TRIAL_LOAD_LATENCY].error == ENXIO;

    return is_withheld ? REASON_NO_LOAD_LATENCY : blame_precise(symptoms);
}

const struct trial_definition trial_LOAD_LATENCY = {
    .run = sample_latency,
    .blame = blame,
};

static bool record_has_latency(const struct pebs_record *record)
{
    return record->ip == VM_MISSES_LOAD && record->address == ROUTINE_MISSES && record->latency &&
           record->source;
}

/* Silicon times only some of the loads, hence the short period and the low bar. */
static void try_in_guest(struct session *session, struct measurement *measurement)
{
    uint64_t event = traits_is_atom(session->host) ? EVENT_LOAD_LATENCY_ATOM : EVENT_LOAD_LATENCY;
    /* Every core from Golden Cove on takes the event there. Golden Cove wants a helper too. */
    unsigned counter = traits_is_golden_cove(session->host) ? 2 : 0;

    measurement->wanted = 10;
    if (session_choose_groups(session, GROUP_MEMORY) &&
        vm_wrmsr(&session->vm, MSR_LOAD_LATENCY, 3) &&
        (counter == 0 || session_program(session, 0, EVENT_LOADS_AUX, 0)) &&
        session_program(session, counter, event | EVENT_ADAPTIVE, 13))
        session_start_pebs(session, 1U << counter | 1, 1U << counter);
    vm_run(&session->vm, ROUTINE_MISSES, 4 * SESSION_MISSES);
    session_read_records(session, record_has_latency, measurement);
}

const struct capability_definition capability_PEBS_MEM = {
    .examine = examine,
    .cures = { { REASON_NO_LOAD_LATENCY, can_give_pebs, BY_FULL_PMU } },
    .proofs = PROVED_BY(TRIAL_LOAD_LATENCY),
    .verify = try_in_guest,
};
