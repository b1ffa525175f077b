/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

// What Bochs calls in the PMU model. Included at the top of cpu.h. It takes over a few
// instrumentation hooks, so configure without --enable-instrumentation.

#if BX_SUPPORT_HANDLERS_CHAINING_SPEEDUPS || BX_INSTRUMENTATION
#error "the PMU model needs no handler chaining and no instrumentation"
#endif

// What an instruction can cause.
enum {
    PMU_INSN = 1,
    PMU_LOAD = 2,
    PMU_STORE = 4,
    PMU_BRANCH = 8,
    PMU_TAKEN = 16,
    PMU_MISPREDICTED = 32,
    PMU_LOAD_HIT = 64,
    PMU_LOAD_MISS = 128,
    PMU_FETCH_MISS = 256,
    PMU_STORE_MISS = 512,
    PMU_CONDITION_MET = 1024,
    PMU_CONDITION_UNMET = 2048,
    PMU_CALL = 4096,
    PMU_RETURN = 8192,
    PMU_INDIRECT = 16384,
    PMU_FAR_TRANSFER = 32768
};
enum {
    PMU_CONDITIONAL,
    PMU_FAR
}; // branch kinds beside Bochs's BX_INSTR_IS_*

// In the sets of running counters, these have the model called although they are no counters.
const Bit64u PMU_TRACING = BX_CONST64(1) << 62, PMU_SKIDDING = BX_CONST64(1) << 63;

// The VMX controls that keep a hypervisor's doings out of a trace.
const Bit32u PMU_PT_CONCEAL_GUEST = 1 << 19, PMU_PT_CONCEAL_ENTRY = 1 << 17,
             PMU_PT_CONCEAL_EXIT = 1 << 24;

// The tertiary control "PEBS uses guest physical addresses".
const Bit64u PMU_PEBS_USES_GPA = 1 << 12;

// The CPU that is executing. One thread runs them all in turn.
#if BX_SUPPORT_SMP
const unsigned PMU_CPUS = 2;
extern unsigned pmu_cpu;
#else
const unsigned PMU_CPUS = 1, pmu_cpu = 0;
#endif

extern struct pmu_insn_t {
    Bit64u running[2]; // the counters of ring 0; of rings 1 to 3
    bool lbr_enabled;

    // Of the instruction being executed.
    Bit64u counters; // those that were running when it began
    Bit64u ip, data_address, target;
    unsigned events, kind; // the second is a taken branch's
} pmu_insns[PMU_CPUS];
#define pmu_insn pmu_insns[pmu_cpu]

void pmu_reset(unsigned cpu);
void pmu_retire();
void pmu_halt();
void pmu_flush_line(Bit64u address);
void pmu_forget_branches();
void pmu_lbr_record(unsigned kind, Bit64u from, Bit64u to);
bool pmu_has_architectural_lbr();
bool pmu_lbr_control_is_valid(Bit64u value);
void pmu_debug_exception();
bool pmu_has_architectural_pebs();
bool pmu_has_pt();
bool pmu_pt_control_is_valid(Bit64u ctl);
bool pmu_pt_allows_vmentry();
void pt_before_instruction();
int pmu_rdmsr(Bit32u index, Bit64u *value); // 1 done, 0 #GP, -1 not ours
int pmu_wrmsr(Bit32u index, Bit64u value);
bool pmu_rdpmc(Bit32u index, Bit64u *value);
void pmu_cpuid(Bit32u leaf, Bit32u subleaf, Bit32u registers[4]);
void pmu_vmentry();
void pmu_vmexit(Bit32u reason);

static inline void pmu_taken_branch(unsigned kind, Bit64u to)
{
    pmu_insn.events |= PMU_BRANCH | PMU_TAKEN;
    pmu_insn.target = to;
    pmu_insn.kind = kind;
    if (pmu_insn.lbr_enabled)
        pmu_lbr_record(kind, pmu_insn.ip, to);
}

#undef BX_INSTR_RESET
#undef BX_INSTR_HLT
#undef BX_INSTR_CLFLUSH
#undef BX_INSTR_BEFORE_EXECUTION
#undef BX_INSTR_AFTER_EXECUTION
#undef BX_INSTR_LIN_ACCESS
#undef BX_INSTR_CNEAR_BRANCH_TAKEN
#undef BX_INSTR_CNEAR_BRANCH_NOT_TAKEN
#undef BX_INSTR_UCNEAR_BRANCH
#undef BX_INSTR_FAR_BRANCH
// INIT leaves the PMU as it is.
#define BX_INSTR_RESET(cpu, type) ((type) == BX_RESET_HARDWARE ? pmu_reset(cpu) : (void)0)
#define BX_INSTR_HLT(cpu) pmu_halt()
#define BX_INSTR_CLFLUSH(cpu, lin, phy) pmu_flush_line(lin)
#define BX_INSTR_BEFORE_EXECUTION(cpu, i)                               \
    (pmu_insn.counters = pmu_insn.running[CPL != 0], pmu_insn.ip = RIP, \
     pmu_insn.events = PMU_INSN,                                        \
     unlikely(pmu_insn.counters & PMU_TRACING) ? pt_before_instruction() : (void)0)
#define BX_INSTR_AFTER_EXECUTION(cpu, i) (unlikely(pmu_insn.counters) ? pmu_retire() : (void)0)
#define BX_INSTR_LIN_ACCESS(cpu, lin, phy, len, memtype, rw)                                \
    (pmu_insn.data_address = (lin), pmu_insn.events |= (rw) == BX_RW ? PMU_LOAD | PMU_STORE \
                                                       : (rw)&1      ? PMU_STORE            \
                                                                     : PMU_LOAD)
#define BX_INSTR_CNEAR_BRANCH_TAKEN(cpu, from, to) pmu_taken_branch(PMU_CONDITIONAL, to)
#define BX_INSTR_CNEAR_BRANCH_NOT_TAKEN(cpu, from) (pmu_insn.events |= PMU_BRANCH)
#define BX_INSTR_UCNEAR_BRANCH(cpu, what, from, to) pmu_taken_branch(what, to)
#define BX_INSTR_FAR_BRANCH(cpu, what, old_cs, from, cs, to) pmu_taken_branch(PMU_FAR, to)
