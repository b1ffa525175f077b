/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Records with addresses and registers, and precise events on every counter. */
#include <asm/perf_regs.h>

#include "capability/definition.h"

static void examine(struct findings *findings, const struct traits *host)
{
    findings_inherit(findings);
    block_if(findings, !host->our_adaptive || host->kvm_adaptive == STATE_NO, REASON_NO_ADAPTIVE);
}

/* Registers from the interrupt instead of the record would be of a later iteration. */
static bool has_registers(const struct sample *sample)
{
    enum {
        ADDRESS,
        ABI,
        CX,
        SI,
        DI
    };
    const uint64_t *field = sample->rest;

    return sample_has_address(sample) && field[ABI] == PERF_SAMPLE_REGS_ABI_64 &&
           field[SI] == (uintptr_t)workload_memory && field[CX] == workload_offset(field[DI]) &&
           field[ADDRESS] == field[SI] + field[CX];
}

const struct trial_definition trial_CYCLES_PP = {
    .sampling = { { HARDWARE_EVENT(CPU_CYCLES, 5003, 2) }, sample_is_exactly_in_loop },
};

const struct trial_definition trial_INSTRUCTIONS_PPP = {
    .sampling = { { HARDWARE_EVENT(INSTRUCTIONS, 10007, 3) }, sample_is_exactly_in_loop },
};

const struct trial_definition trial_DATA_ADDRESS = {
    .sampling = { { PRECISE_LOADS, .sample_type = PERF_SAMPLE_ADDR }, sample_has_address },
};

const struct trial_definition trial_REGISTERS = {
    .sampling = { { PRECISE_LOADS, .sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_INTR,
                    .sample_regs_intr =
                        1 << PERF_REG_X86_CX | 1 << PERF_REG_X86_SI | 1 << PERF_REG_X86_DI },
                  has_registers },
};

static bool has_address_and_registers(const struct pebs_record *record)
{
    return record_is_on_the_load(record) && record->address == VM_DATA && record->si == VM_DATA;
}

static bool is_in_the_loop(const struct pebs_record *record)
{
    return record->ip >= ROUTINE_LOADS && record->ip <= VM_LOADS_BRANCH && record->si == VM_DATA;
}

/* The first fixed counter is that of instructions:ppp, and the loop has three instructions. */
static void try_in_guest(struct session *session, struct measurement *measurement)
{
    measurement->wanted = (1 + 3) * SESSION_ITERATIONS / SESSION_PERIOD;
    session_choose_groups(session, GROUP_MEMORY | GROUP_GPRS);
    session_sample(session, 0, EVENT_LOADS | EVENT_ADAPTIVE, has_address_and_registers,
                   measurement);
    session_sample(session, FIRST_FIXED_COUNTER, EVENT_ADAPTIVE, is_in_the_loop, measurement);
}

const struct capability_definition capability_PEBS_ADAPTIVE = {
    .examine = examine,
    .cures = { { REASON_NO_ADAPTIVE, can_give_pebs, BY_FULL_PMU } },
    .proofs =
        PROVED_BY(TRIAL_DATA_ADDRESS, TRIAL_REGISTERS, TRIAL_CYCLES_PP, TRIAL_INSTRUCTIONS_PPP),
    .verify = try_in_guest,
};
