/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verify/isolation.h"

#include <sys/ioctl.h>

#include "trial/event.h"

#define PERIOD 1009
#define SAMPLES UINT64_C(50)

static bool has_counters(const struct session *session)
{
    return session_has(session, CAPABILITY_COUNTERS);
}

static bool has_lbr(const struct session *session)
{
    return session_has(session, CAPABILITY_LBR);
}

static bool has_adaptive(const struct session *session)
{
    return session_has(session, CAPABILITY_PEBS_ADAPTIVE);
}

static bool has_pt(const struct session *session)
{
    return session_has(session, CAPABILITY_PT);
}

/* Safely or not. */
static bool is_offered_adaptive(const struct session *session)
{
    return session->host->kvm_adaptive == STATE_YES;
}

/* The guest has written none of these, so any that it can read must be zero. */
static void read_registers(struct session *session, struct measurement *measurement)
{
    static const uint32_t registers[] = {
        MSR_PMC0,
        MSR_EVTSEL0,
        MSR_FIXED_COUNTER0,
        MSR_FIXED_COUNTER0 + 1,
        MSR_FIXED_CTRL,
        MSR_DEBUGCTL,
        MSR_PEBS_ENABLE,
        MSR_PEBS_DATA_CFG,
        MSR_LOAD_LATENCY,
        MSR_OFFCORE_0,
        MSR_OFFCORE_1,
        MSR_FRONTEND,
        MSR_SLOTS,
        MSR_METRICS,
        MSR_ARCH_LBR_CTL,
        MSR_OFFMODULE_0,
        MSR_PEBS_INDEX,
        MSR_CFG_C(0),
        MSR_CFG_C(FIRST_FIXED_COUNTER),
    };
    uint64_t value;

    FOR_EACH(index, registers)
        if (vm_rdmsr(&session->vm, *index, &value)) {
            measurement->seen++;
            measurement->foreign += value != 0;
        }
}

/* Only for this thread, so that nothing else on the host notices. Returns false if it may not. */
static bool record_host_branches(struct event *event, struct measurement *measurement)
{
    measurement->error =
        -event_open(event,
                    (struct perf_event_attr){ .type = PERF_TYPE_HARDWARE,
                                              .config = PERF_COUNT_HW_INSTRUCTIONS,
                                              .sample_period = UINT64_C(1) << 40,
                                              .pinned = 1,
                                              .exclude_guest = 1,
                                              .sample_type = PERF_SAMPLE_BRANCH_STACK,
                                              .branch_sample_type = PERF_SAMPLE_BRANCH_ANY |
                                                                    PERF_SAMPLE_BRANCH_USER },
                    NULL);
    measurement->failed = "perf_event_open";
    if (measurement->error)
        return false;
    ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
    return true;
}

static void read_branches(struct session *session, struct measurement *measurement)
{
    CLEANUP(event_close) struct event event = EVENT_NONE;

    /* A guest's first entry can sleep, and perf then wipes the host's branches. */
    vm_run(&session->vm, ROUTINE_BRANCHES, 1);
    if (record_host_branches(&event, measurement))
        session_read_lbr(session, measurement);
}

/*
 * A KVM that lets even a guest without LBR ask for branches in its records has CVE-2024-26992. That
 * shows without a record, so it is safe on any host.
 */
static void ask_for_branch_group(struct session *session, struct measurement *measurement)
{
    uint64_t capabilities = session->host->facts->item[FACT_KVM_PERF_CAPABILITIES].number;

    capabilities -= PERF_CAP_LBR_FORMAT(capabilities);
    if (!vm_access_msr(&session->vm, session->vm.vcpu, true, MSR_PERF_CAPABILITIES, &capabilities))
        return;
    measurement->seen++;
    measurement->foreign += session_choose_groups(session, GROUP_32_LBRS);
}

static void sample(struct session *session, uint64_t groups, uint64_t event, enum vm_routine loop,
                   struct measurement *measurement)
{
    if (session_choose_groups(session, groups) &&
        session_program(session, 0, event | EVENT_ADAPTIVE, PERIOD))
        session_start_pebs(session, 1, 1);
    vm_run(&session->vm, loop, SAMPLES * PERIOD);
    session_read_records(session, NULL, measurement);
}

/* The guest records no branches itself, so any in a record are the host's. */
static void read_whole_records(struct session *session, struct measurement *measurement)
{
    CLEANUP(event_close) struct event event = EVENT_NONE;
    uint64_t groups = GROUP_MEMORY | GROUP_GPRS | GROUP_XMM;

    if (!has_lbr(session))
        sample(session, groups, EVENT_LOADS, ROUTINE_LOADS, measurement);
    else if (record_host_branches(&event, measurement))
        sample(session, groups | GROUP_32_LBRS, EVENT_LOADS, ROUTINE_LOADS, measurement);
}

/* The guest makes no load, so the last address that the CPU has seen is one of the host's. */
static void read_memory_group(struct session *session, struct measurement *measurement)
{
    sample(session, GROUP_MEMORY, EVENT_BRANCHES, ROUTINE_BRANCHES, measurement);
    /* These records come right after a VM entry. */
    for (uint64_t i = 0; i < SAMPLES; i++) {
        vm_wrmsr(&session->vm, MSR_PMC0, (uint32_t)-200);
        vm_run(&session->vm, ROUTINE_BRANCHES, 300);
    }
    session_read_records(session, NULL, measurement);
}

/* Each exit is a chance for the host's code, its CR3 or the VMCS's address to get in. */
static void read_trace(struct session *session, struct measurement *measurement)
{
    session_start_trace(session);
    vm_run(&session->vm, ROUTINE_EXITS, SAMPLES);

    struct trace_summary trace = session_stop_trace(session);
    measurement->seen += trace.malformed ? 0 : trace.taken;
    measurement->foreign += trace.highest_address >= VM_CODE_END;
}

const struct isolation_definition isolation_definitions[ISOLATION_COUNT] = {
    [ISOLATION_REGISTERS] = { "registers", has_counters, read_registers, REASON_HOST_DATA },
    [ISOLATION_BRANCHES] = { "branches", has_lbr, read_branches, REASON_LBR_LEAK },
    [ISOLATION_BRANCH_GROUP] = { "branch-group", is_offered_adaptive, ask_for_branch_group,
                                 REASON_ADAPTIVE_LEAK },
    [ISOLATION_RECORDS] = { "records", has_adaptive, read_whole_records, REASON_HOST_DATA },
    [ISOLATION_MEMORY_GROUP] = { "memory-group", has_adaptive, read_memory_group,
                                 REASON_STALE_ADDRESS },
    [ISOLATION_TRACE] = { "trace", has_pt, read_trace, REASON_HOST_DATA },
};
