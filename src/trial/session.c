/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/session.h"

#include <errno.h>
#include <sys/mman.h>

/* Without unrestricted guests, as under ept=0, KVM runs real mode in ring 3. */
#define EVTSEL_ALL_RINGS_ENABLED 0x430000
#define FIXED_ALL_RINGS UINT64_C(3)
#define FIXED_ADAPTIVE (UINT64_C(1) << 32)
#define CFG_C_ENABLE (UINT64_C(1) << 63)
#define ARCH_LBR_ALL_BRANCHES 0x7f0007
#define LBR_DEPTH_MAX 32
#define PT_BRANCHES_TO_TABLE 0x210d

bool session_has(const struct session *session, enum capability capability)
{
    return capability_in(session->offered, capability);
}

bool session_choose_groups(struct session *session, uint64_t groups)
{
    session->groups = groups;
    return session->vm.has_arch_pebs
               ? vm_wrmsr(&session->vm, MSR_CFG_C(0), groups_for_arch_pebs(groups))
               : vm_wrmsr(&session->vm, MSR_PEBS_DATA_CFG, groups);
}

bool session_program(struct session *session, unsigned counter, uint64_t event, uint64_t period)
{
    struct vm *vm = &session->vm;
    unsigned fixed = counter - FIRST_FIXED_COUNTER;

    if (vm->has_arch_pebs) {
        uint64_t groups = event & EVENT_ADAPTIVE ? groups_for_arch_pebs(session->groups) : 0;

        vm_wrmsr(vm, MSR_CFG_C(counter), groups | (uint32_t)-period);
        event &= ~EVENT_ADAPTIVE;
    } else {
        vm_set_reload(vm, session->host->format, counter, period);
    }
    if (counter >= FIRST_FIXED_COUNTER)
        return vm_wrmsr(vm, MSR_FIXED_COUNTER0 + fixed, -period & COUNTER_MASK) &&
               vm_wrmsr(vm, MSR_FIXED_CTRL,
                        (FIXED_ALL_RINGS | (event & EVENT_ADAPTIVE ? FIXED_ADAPTIVE : 0))
                            << 4 * fixed);

    /* The guest starts with GLOBAL_CTRL on. The CPU extends the counter's sign. */
    return vm_wrmsr(vm, MSR_GLOBAL_CTRL, 0) &&
           vm_wrmsr(vm, MSR_PMC0 + counter, (uint32_t)-period) &&
           vm_wrmsr(vm, MSR_EVTSEL0 + counter, event | EVTSEL_ALL_RINGS_ENABLED);
}

uint64_t session_count(struct session *session, uint64_t event, enum vm_routine loop,
                       uint64_t iterations)
{
    uint64_t count = 0;

    if (session_program(session, 0, event, 0) && vm_wrmsr(&session->vm, MSR_GLOBAL_CTRL, 1)) {
        vm_run(&session->vm, loop, iterations);
        vm_rdmsr(&session->vm, MSR_PMC0, &count);
    }
    return count;
}

static void enable_arch_pebs(struct vm *vm, uint64_t counters)
{
    uint64_t value;

    for (uint32_t counter = 0; counters >> counter; counter++)
        if (counters >> counter & 1 && vm_rdmsr(vm, MSR_CFG_C(counter), &value))
            vm_wrmsr(vm, MSR_CFG_C(counter), value | CFG_C_ENABLE);
}

void session_start_pebs(struct session *session, uint64_t counters, uint64_t precise)
{
    struct vm *vm = &session->vm;

    if (vm->error || !session_has(session, CAPABILITY_PEBS))
        return;
    if (mlock(vm->memory, vm->memory_size) < 0) {
        vm->error = errno;
        vm->failed = "mlock";
        return;
    }
    session->pebs_enabled = true;
    if (vm->has_arch_pebs)
        enable_arch_pebs(vm, precise);
    else
        vm_wrmsr(vm, MSR_PEBS_ENABLE, precise);
    vm_wrmsr(vm, MSR_GLOBAL_CTRL, counters);
}

void session_read_records(struct session *session, bool (*is_right)(const struct pebs_record *),
                          struct measurement *measurement)
{
    struct pebs_record record;

    for (struct pebs_buffer buffer = vm_take_records(&session->vm);
         pebs_record_next(&buffer, &record);) {
        measurement->seen++;
        measurement->right += !is_right || is_right(&record);
        measurement->foreign += record.foreign;
    }
}

void session_count_exactly(struct session *session, uint64_t event, struct measurement *measurement)
{
    measurement->wanted = SESSION_ITERATIONS;
    measurement->seen = session_count(session, event, ROUTINE_LOADS, SESSION_ITERATIONS);
    measurement->right =
        measurement->seen < SESSION_ITERATIONS ? measurement->seen : SESSION_ITERATIONS;
}

void session_sample(struct session *session, unsigned counter, uint64_t event,
                    bool (*is_right)(const struct pebs_record *), struct measurement *measurement)
{
    if (session_program(session, counter, event, SESSION_PERIOD))
        session_start_pebs(session, UINT64_C(1) << counter, UINT64_C(1) << counter);
    vm_run(&session->vm, ROUTINE_LOADS, SESSION_ITERATIONS);
    session_read_records(session, is_right, measurement);
}

bool record_is_on_the_load(const struct pebs_record *record)
{
    return record->ip == ROUTINE_LOADS;
}

void measurement_judge_misses(uint64_t control, struct measurement *measurement)
{
    measurement->wanted = SESSION_MISSES / 2;
    measurement->right = control < SESSION_MISSES / 4 ? measurement->seen : 0;
}

void session_start_lbr(struct session *session)
{
    if (session->host->arch_lbr == STATE_YES)
        vm_wrmsr(&session->vm, MSR_ARCH_LBR_CTL, ARCH_LBR_ALL_BRANCHES);
    else
        vm_wrmsr(&session->vm, MSR_DEBUGCTL, 1);
}

/* The first entry that the CPU does not have faults. */
void session_read_lbr(struct session *session, struct measurement *measurement)
{
    bool architectural = session->host->arch_lbr == STATE_YES;
    uint64_t from, to;

    for (uint32_t i = 0;
         i < LBR_DEPTH_MAX &&
         vm_rdmsr(&session->vm, (architectural ? MSR_ARCH_LBR_FROM : MSR_LBR_FROM) + i, &from) &&
         vm_rdmsr(&session->vm, (architectural ? MSR_ARCH_LBR_TO : MSR_LBR_TO) + i, &to);
         i++) {
        measurement->seen++;
        measurement->right += (uint32_t)from == VM_LOADS_BRANCH && (uint32_t)to == ROUTINE_LOADS;
        measurement->foreign += branch_is_foreign(from | to);
    }
}

void session_start_trace(struct session *session)
{
    vm_wrmsr(&session->vm, MSR_PT_OUTPUT_BASE, VM_TRACE_TABLE);
    vm_wrmsr(&session->vm, MSR_PT_CTL, PT_BRANCHES_TO_TABLE);
}

struct trace_summary session_stop_trace(struct session *session)
{
    vm_wrmsr(&session->vm, MSR_PT_CTL, 0);
    return vm_read_trace(&session->vm);
}
