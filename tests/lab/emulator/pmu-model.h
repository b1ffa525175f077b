/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

// A functional model of Intel's core PMU: what software sees, not timing. It follows volume 3 of
// the SDM and what Linux's driver expects. This header is shared by its parts.
//
// Environment:
//   BOCHS_PMU            skylake, icelake, sapphire, granite, diamond or sierra
//   BOCHS_PMU_SIGNATURE  replaces CPUID.1:EAX
//   BOCHS_PMU_SKID       instructions between an overflow and its interrupt (default 0)
//   BOCHS_PMU_STALE      if 1, the record of an event with no data address has the last one

#define NEED_CPU_REG_SHORTCUTS 1
#include "bochs.h"
#include "cpu.h"

// Bochs's register macros are written for the CPU's own methods.
#define CPU BX_CPU(pmu_cpu)
#undef BX_CPU_THIS_PTR
#define BX_CPU_THIS_PTR CPU->
#define LOG_THIS BX_CPU_THIS_PTR

#define BIT(n) (Bit64u(1) << (n))
#define EACH_BIT(n, mask) \
    for (Bit64u m_ = (mask), n; m_ && (n = __builtin_ctzll(m_), 1); m_ &= m_ - 1)

// Counters are numbered by their bit in GLOBAL_CTRL.
enum {
    FIXED0 = 32,
    SLOTS = FIXED0 + 3,
    SLOTS_PER_CYCLE = 4,
    METRICS = 8,
    LBR_DEPTH = 32,
    LBR_FIELDS = 3,
    CACHE_LINES = 512,
    PREDICTIONS = 1024,
    HIT_LATENCY = 5,
    MISS_LATENCY = 200
};
const Bit64u COUNT_MASK = BIT(48) - 1;
const Bit64u ENABLE_METRICS = BIT(48);
const Bit64u PEBS_INTERRUPT_EACH = BIT(60), PEBS_TO_PT = BIT(61);
const Bit64u STATUS_THRESHOLD = BIT(54), STATUS_TOPA = BIT(55);
const Bit64u STATUS_LBR_FROZEN = BIT(58), STATUS_COUNTERS_FROZEN = BIT(59), STATUS_BUFFER = BIT(62);

enum pmu_core {
    SKYLAKE,
    SUNNY_COVE,
    CRESTMONT,
    GOLDEN_COVE,
    REDWOOD_COVE,
    PANTHER_COVE
};

struct pmu_generation {
    const char *name;
    unsigned version, general, fixed;
    Bit64u capabilities; // IA32_PERF_CAPABILITIES
    pmu_core core;
    Bit64u offcore_bits, frontend_bits;
    Bit64u cycle_thresholds; // of PT, or 0 if it has none

    bool architectural_lbr() const
    {
        return (capabilities & 0x3f) == 0x3f;
    }
    bool pebs_to_pt() const
    {
        return capabilities & BIT(16);
    }
    unsigned format() const
    {
        return capabilities >> 8 & 15;
    }
    bool adaptive() const
    {
        return capabilities & BIT(14);
    }
    bool timed() const
    {
        return capabilities & BIT(17);
    }
    bool architectural_pebs() const
    {
        return format() == 15;
    }
    unsigned metrics() const
    {
        return !(capabilities & BIT(15)) ? 0 : core >= GOLDEN_COVE ? METRICS : METRICS / 2;
    }
    Bit64u general_mask() const
    {
        return BIT(general) - 1;
    }
    Bit64u counter_mask() const
    {
        return general_mask() | (BIT(fixed) - 1) << FIXED0;
    }
    Bit64u control_mask() const
    {
        return counter_mask() | (metrics() ? ENABLE_METRICS : 0);
    }
};

const Bit64u PT_ENABLE = 1, PT_OS = 4, PT_USER = 8, PT_CR3_FILTER = BIT(7), PT_TOPA = BIT(8),
             PT_TSC = BIT(10), PT_BRANCHES = BIT(13); // of the control register
const Bit64u PT_ERROR = BIT(4), PT_STOPPED = BIT(5);  // of the status register
const unsigned PT_RANGES = 2, PT_PIECES = 8;

struct pt_position {
    Bit64u base, index, offset; // for a single range, the index is the mask
};

// Output within one page, whose address has been translated.
struct pt_piece {
    pt_position start, next;
    Bit64u address, size;
    bool interrupts, stops; // when it is full
};

struct pt_state {
    Bit64u ctl, status, bytes_since_psb, cr3_match, ranges[2 * PT_RANGES];
    pt_position position;
    pt_piece pieces[PT_PIECES];
    unsigned prepared; // pieces

    bool flowing;      // the decoder follows the code
    Bit64u next_ip;    // and has come this far
    unsigned outcomes; // of conditional branches that are in no packet yet, behind a 1
};

// One group of a PEBS record.
struct pt_block {
    unsigned type, count;
    const Bit64u *items;
};

struct pmu_state {
    const pmu_generation *generation;
    Bit64u count[64], evtsel[8], fixed_ctrl, ctrl, status, debugctl;
    Bit64u pebs_enable, data_cfg, latency_threshold, ds_area;
    Bit64u misc_enable, offcore[4], frontend, reload[64];
    Bit64u pebs_base, pebs_index, pebs_config[64]; // of architectural PEBS
    Bit64u reload_causes[64];                      // the counters whose overflow reloads each
    Bit64u metric_slots[METRICS];                  // those of each kind, out of fixed counter 3's
    Bit64u armed;         // PEBS counters that overflowed and still owe a record
    Bit64u at_once;       // those that will record the event that overflows them
    Bit64u condition_met; // in the last cycle, for edge detection
    bool recording;   // accessing memory for PEBS or PT; still set if a fault or VM exit left it
    unsigned latency; // of the instruction's load
    Bit64u skid, skid_left;
    bool leaves_address;

    // Decoded from the registers above.
    unsigned event[64], step[64];
    Bit64u enabled[2]; // in ring 0; in rings 1 to 3
    Bit64u interrupting, adaptive, modified, by_latency, loads_aux, per_instruction;

    Bit64u cache[CACHE_LINES], predictions[PREDICTIONS];
    struct {
        Bit64u entries[LBR_DEPTH][LBR_FIELDS], top;
        Bit64u filter; // LBR_SELECT or LBR_CTL
    } lbr;
    pt_state pt;
};

extern pmu_state pmu_states[PMU_CPUS];
#define pmu pmu_states[pmu_cpu]

const pmu_generation &pmu_chosen_generation();
void pmu_update_running();
void pmu_load_counter(unsigned n, Bit64u value);
void pmu_raise_interrupt();

// As sets of PMU_INSN and the like: what counter N counts, and what the instruction has caused.
unsigned events_of(unsigned n, Bit64u evtsel);
unsigned events_caused();

void topdown_count(unsigned events);
Bit64u topdown_read();
void topdown_write(Bit64u value);

// The parts of a record that every format has. Those that write return the end.
Bit64u pebs_data_address();
Bit64u pebs_data_source();
Bit64u pebs_retire_latency();
Bit64u *pebs_copy_registers(Bit64u *out);
Bit64u *pebs_copy_xmm(Bit64u *out);

void pebs_record(Bit64u counters);

void arch_pebs_record(Bit64u counters);
void arch_reload_counters(Bit64u overflowed);
void arch_pebs_cpuid(Bit32u subleaf, Bit32u registers[4]);
int arch_pebs_rdmsr(Bit32u index, Bit64u *value);
int arch_pebs_wrmsr(Bit32u index, Bit64u value);

inline bool pt_is_triggered()
{
    return (pmu.pt.ctl & PT_ENABLE) && !pmu.pt.status;
}

void pt_cpuid(Bit32u subleaf, Bit32u registers[4]);
void pt_vmentry();
void pt_vmexit();
int pt_rdmsr(Bit32u index, Bit64u *value);
int pt_wrmsr(Bit32u index, Bit64u value);
void pt_after_instruction();
void pt_end_flow();
void pt_write_record(const pt_block *blocks, unsigned count);
void pt_output_prepare();
void pt_output(Bit64u value, unsigned size);

void lbr_update_enable();
void lbr_vmentry();
void lbr_vmexit();
int lbr_rdmsr(Bit32u index, Bit64u *value);
int lbr_wrmsr(Bit32u index, Bit64u value);

// Writes the newest COUNT entries as from, to and info, and returns the end.
Bit64u *lbr_copy(Bit64u *out, unsigned count);
