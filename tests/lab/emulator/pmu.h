/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

// What Bochs calls in the PMU model. Included at the top of cpu.h. It takes over a few
// instrumentation hooks, so configure without --enable-instrumentation.

#if BX_SUPPORT_SMP || BX_SUPPORT_HANDLERS_CHAINING_SPEEDUPS || BX_INSTRUMENTATION
#error "the PMU model needs one CPU, no handler chaining and no instrumentation"
#endif

enum {
    PMU_INSN = 1,
    PMU_LOAD = 2,
    PMU_STORE = 4,
    PMU_BRANCH = 8
};
enum {
    PMU_CONDITIONAL,
    PMU_FAR
}; // branch kinds beside Bochs's BX_INSTR_IS_*

extern struct pmu_insn_t { // the instruction being executed
    Bit64u counters;       // those that were running when it began
    Bit64u ip, data_address;
    unsigned events;
} pmu_insn;
extern Bit64u pmu_running[2]; // in ring 0; in rings 1 to 3
extern bool pmu_lbr_enabled;

void pmu_reset();
void pmu_retire();
void pmu_lbr_record(unsigned kind, Bit64u from, Bit64u to);
int pmu_rdmsr(Bit32u index, Bit64u *value); // 1 done, 0 #GP, -1 not ours
int pmu_wrmsr(Bit32u index, Bit64u value);
bool pmu_rdpmc(Bit32u index, Bit64u *value);
void pmu_cpuid(Bit32u leaf, Bit32u subleaf, Bit32u registers[4]);
void pmu_vmentry();
void pmu_vmexit(Bit32u reason);

static inline void pmu_taken_branch(unsigned kind, Bit64u to)
{
    pmu_insn.events |= PMU_BRANCH;
    if (pmu_lbr_enabled)
        pmu_lbr_record(kind, pmu_insn.ip, to);
}

#undef BX_INSTR_RESET
#undef BX_INSTR_BEFORE_EXECUTION
#undef BX_INSTR_AFTER_EXECUTION
#undef BX_INSTR_LIN_ACCESS
#undef BX_INSTR_CNEAR_BRANCH_TAKEN
#undef BX_INSTR_CNEAR_BRANCH_NOT_TAKEN
#undef BX_INSTR_UCNEAR_BRANCH
#undef BX_INSTR_FAR_BRANCH
#define BX_INSTR_RESET(cpu, type) pmu_reset()
#define BX_INSTR_BEFORE_EXECUTION(cpu, i) \
    (pmu_insn.counters = pmu_running[CPL != 0], pmu_insn.ip = RIP, pmu_insn.events = PMU_INSN)
#define BX_INSTR_AFTER_EXECUTION(cpu, i) (unlikely(pmu_insn.counters) ? pmu_retire() : (void)0)
#define BX_INSTR_LIN_ACCESS(cpu, lin, phy, len, memtype, rw)                                \
    (pmu_insn.data_address = (lin), pmu_insn.events |= (rw) == BX_RW ? PMU_LOAD | PMU_STORE \
                                                       : (rw)&1      ? PMU_STORE            \
                                                                     : PMU_LOAD)
#define BX_INSTR_CNEAR_BRANCH_TAKEN(cpu, from, to) pmu_taken_branch(PMU_CONDITIONAL, to)
#define BX_INSTR_CNEAR_BRANCH_NOT_TAKEN(cpu, from) (pmu_insn.events |= PMU_BRANCH)
#define BX_INSTR_UCNEAR_BRANCH(cpu, what, from, to) pmu_taken_branch(what, to)
#define BX_INSTR_FAR_BRANCH(cpu, what, old_cs, from, cs, to) pmu_taken_branch(PMU_FAR, to)
