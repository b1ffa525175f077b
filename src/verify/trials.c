/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The trials of the capabilities. The periods are prime, so that samples do not follow the loop. */
#include "verify/trials.h"

#define ITERATIONS UINT64_C(100000)
#define PERIOD 1009
#define MISSES UINT64_C(10000)

#define EVENT_LOAD_LATENCY 0x01cd
#define EVENT_LOAD_LATENCY_ATOM 0x05d0
#define EVENT_LOADS_AUX 0x8203
#define OFFCORE_READS 0x10001
#define OFFCORE_OWNERSHIP 0x10002
#define FRONTEND_L1I_MISS 0x12
#define PEBS_TO_PT (UINT64_C(1) << 61)
#define SLOTS_COUNTER (FIRST_FIXED_COUNTER + 3)
#define ENABLE_METRICS (UINT64_C(1) << 48)

static bool has_model_flag(const struct session *session, unsigned flag)
{
    return session->host->model && session->host->model->flags & flag;
}

static bool is_atom(const struct session *session)
{
    return has_model_flag(session, MODEL_FEW_EVENTS);
}

/* Or a later large core. */
static bool is_golden_cove(const struct session *session)
{
    return session->host->arch_lbr == STATE_YES && !is_atom(session);
}

static void count_exactly(struct session *session, uint64_t event, struct measurement *measurement)
{
    measurement->wanted = ITERATIONS;
    measurement->seen = session_count(session, event, ROUTINE_LOADS, ITERATIONS);
    measurement->right = measurement->seen < ITERATIONS ? measurement->seen : ITERATIONS;
}

static void try_counters(struct session *session, struct measurement *measurement)
{
    count_exactly(session, EVENT_BRANCHES, measurement);
}

void try_counting_loads(struct session *session, struct measurement *measurement)
{
    count_exactly(session, EVENT_LOADS, measurement);
}

static bool is_on_the_load(const struct pebs_record *record)
{
    return record->ip == ROUTINE_LOADS;
}

static void sample(struct session *session, unsigned counter, uint64_t event,
                   bool (*is_right)(const struct pebs_record *), struct measurement *measurement)
{
    if (session_program(session, counter, event, PERIOD))
        session_start_pebs(session, UINT64_C(1) << counter, UINT64_C(1) << counter);
    vm_run(&session->vm, ROUTINE_LOADS, ITERATIONS);
    session_read_records(session, is_right, measurement);
}

static void try_pebs(struct session *session, struct measurement *measurement)
{
    measurement->wanted = ITERATIONS / PERIOD;
    sample(session, 0, EVENT_LOADS, is_on_the_load, measurement);
}

/* Only the first four can count loads. */
void try_other_counters(struct session *session, struct measurement *measurement)
{
    for (unsigned counter = 1; counter < 4 && !measurement->seen; counter++)
        sample(session, counter, EVENT_LOADS, is_on_the_load, measurement);
}

static bool has_address_and_registers(const struct pebs_record *record)
{
    return is_on_the_load(record) && record->address == VM_DATA && record->si == VM_DATA;
}

static bool is_in_the_loop(const struct pebs_record *record)
{
    return record->ip >= ROUTINE_LOADS && record->ip <= VM_LOADS_BRANCH && record->si == VM_DATA;
}

/* The first fixed counter is that of instructions:ppp, and the loop has three instructions. */
static void try_adaptive(struct session *session, struct measurement *measurement)
{
    measurement->wanted = (1 + 3) * ITERATIONS / PERIOD;
    vm_wrmsr(&session->vm, MSR_PEBS_DATA_CFG, GROUP_MEMORY | GROUP_GPRS);
    sample(session, 0, EVENT_LOADS | EVENT_ADAPTIVE, has_address_and_registers, measurement);
    sample(session, FIRST_FIXED_COUNTER, EVENT_ADAPTIVE, is_in_the_loop, measurement);
}

static bool has_latency(const struct pebs_record *record)
{
    return record->ip == VM_MISSES_LOAD && record->address == ROUTINE_MISSES && record->latency &&
           record->source;
}

/* Silicon times only some of the loads, hence the short period and the low bar. */
static void try_latency(struct session *session, struct measurement *measurement)
{
    uint64_t event = is_atom(session) ? EVENT_LOAD_LATENCY_ATOM : EVENT_LOAD_LATENCY;
    /* Golden Cove takes the event on any counter but the first, and wants a helper beside it. */
    unsigned counter = is_golden_cove(session);

    measurement->wanted = 10;
    if (vm_wrmsr(&session->vm, MSR_PEBS_DATA_CFG, GROUP_MEMORY) &&
        vm_wrmsr(&session->vm, MSR_LOAD_LATENCY, 3) &&
        (counter == 0 || session_program(session, 0, EVENT_LOADS_AUX, 0)) &&
        session_program(session, counter, event | EVENT_ADAPTIVE, 13))
        session_start_pebs(session, 1U << counter | 1, 1U << counter);
    vm_run(&session->vm, ROUTINE_MISSES, 4 * MISSES);
    session_read_records(session, has_latency, measurement);
}

/* Stock KVM can lose the entries when the host switches tasks, as it does a real guest's. */
static void try_lbr(struct session *session, struct measurement *measurement)
{
    for (int tries = 0; tries < 3 && (tries == 0 || measurement->right < measurement->seen);
         tries++) {
        *measurement = (struct measurement){ .wanted = 16 };
        session_start_lbr(session);
        vm_run(&session->vm, ROUTINE_LOADS, 100);
        session_read_lbr(session, measurement);
    }
}

/* Prefetching makes the number of misses inexact, so CONTROL tells that the value took effect. */
static void judge_misses(uint64_t control, struct measurement *measurement)
{
    measurement->wanted = MISSES / 2;
    measurement->right = control < MISSES / 4 ? measurement->seen : 0;
}

static void try_offcore(struct session *session, struct measurement *measurement)
{
    uint64_t event = is_golden_cove(session) ? 0x012a : 0x01b7;

    if (!vm_wrmsr(&session->vm, MSR_OFFCORE_0, OFFCORE_READS))
        return;
    measurement->seen = session_count(session, event, ROUTINE_MISSES, MISSES);
    vm_wrmsr(&session->vm, MSR_OFFCORE_0, OFFCORE_OWNERSHIP);
    judge_misses(session_count(session, event, ROUTINE_MISSES, MISSES), measurement);
}

static void try_frontend(struct session *session, struct measurement *measurement)
{
    uint64_t event = has_model_flag(session, MODEL_REDWOOD_COVE) ? 0x03c6 : 0x01c6;

    if (!vm_wrmsr(&session->vm, MSR_FRONTEND, FRONTEND_L1I_MISS))
        return;
    measurement->seen = session_count(session, event, ROUTINE_MISSES, MISSES);
    judge_misses(session_count(session, event, ROUTINE_LOADS, MISSES), measurement);
}

/* The first four metrics are shares of 255, and each iteration takes two slots at the least. */
static void try_topdown(struct session *session, struct measurement *measurement)
{
    uint64_t metrics = 0, sum = 0;

    measurement->wanted = 2 * ITERATIONS;
    if (!session_program(session, SLOTS_COUNTER, 0, 0) ||
        !vm_wrmsr(&session->vm, MSR_GLOBAL_CTRL, UINT64_C(1) << SLOTS_COUNTER | ENABLE_METRICS))
        return;
    vm_run(&session->vm, ROUTINE_LOADS, ITERATIONS);
    vm_rdmsr(&session->vm, MSR_SLOTS, &measurement->seen);
    vm_rdmsr(&session->vm, MSR_METRICS, &metrics);
    for (unsigned i = 0; i < 4; i++)
        sum += metrics >> 8 * i & 0xff;
    measurement->right = sum >= 245 && sum <= 265 && metrics & 0xff ? measurement->seen : 0;
}

/* The loop's branch is taken in every iteration but the last. */
static void try_pt(struct session *session, struct measurement *measurement)
{
    session_start_trace(session);
    vm_run(&session->vm, ROUTINE_LOADS, ITERATIONS + 1);

    struct trace_summary trace = session_stop_trace(session);
    measurement->wanted = ITERATIONS;
    measurement->seen = trace.taken;
    measurement->right = trace.taken == ITERATIONS && !trace.malformed ? trace.taken : 0;
}

/* Nothing may go to the DS area. */
static void try_pebs_via_pt(struct session *session, struct measurement *measurement)
{
    size_t words;

    session_start_trace(session);
    if (vm_wrmsr(&session->vm, MSR_RELOAD_PMC0, -(uint64_t)PERIOD & COUNTER_MASK) &&
        session_program(session, 0, EVENT_LOADS, PERIOD))
        session_start_pebs(session, 1, 1 | PEBS_TO_PT);
    vm_run(&session->vm, ROUTINE_LOADS, ITERATIONS);

    struct trace_summary trace = session_stop_trace(session);
    vm_take_records(&session->vm, &words);
    measurement->wanted = ITERATIONS / PERIOD;
    measurement->seen = trace.records;
    measurement->right = words ? 0 : trace.right_records;
}

trial_function *const capability_trials[CAPABILITY_COUNT] = {
    [CAPABILITY_COUNTERS] = try_counters,
    [CAPABILITY_PEBS] = try_pebs,
    [CAPABILITY_PEBS_ADAPTIVE] = try_adaptive,
    [CAPABILITY_PEBS_MEM] = try_latency,
    [CAPABILITY_LBR] = try_lbr,
    [CAPABILITY_PT] = try_pt,
    [CAPABILITY_PEBS_VIA_PT] = try_pebs_via_pt,
    [CAPABILITY_OFFCORE] = try_offcore,
    [CAPABILITY_FRONTEND] = try_frontend,
    [CAPABILITY_TOPDOWN] = try_topdown,
};
