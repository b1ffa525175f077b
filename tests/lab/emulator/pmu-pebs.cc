/* SPDX-License-Identifier: LGPL-2.1-or-later */
// PEBS records of format 3, and the adaptive ones of formats 4 and 5.
#include "pmu-model.h"

enum {
    GROUP_MEMORY = 1,
    GROUP_GPRS = 2,
    GROUP_XMM = 4,
    GROUP_LBR = 8
};
enum {
    DS_INDEX = 0x28,
    DS_MAXIMUM = 0x30,
    DS_THRESHOLD = 0x38,
    DS_RELOAD = 0x40
};
enum {
    BLOCK_GPRS = 1,
    BLOCK_BASIC = 4,
    BLOCK_MEMORY = 5
};
enum {
    SOURCE_UNKNOWN = 0,
    SOURCE_L1 = 1,
    SOURCE_LOCAL_DRAM = 0xa,
    PANTHER_COVE_L1 = 2,
    PANTHER_COVE_LOCAL_DRAM = 0x108
};

static bool has_accessed_memory()
{
    return pmu_insn.events & (PMU_LOAD | PMU_STORE);
}

Bit64u pebs_data_address()
{
    return has_accessed_memory() || pmu.leaves_address ? pmu_insn.data_address : 0;
}

// On Golden Cove the latency event "doesn't function quite right" unless mem-loads-aux is running:
// intel_pmu_hw_config().
Bit64u pebs_data_source()
{
    if (!has_accessed_memory() ||
        (pmu.generation->core == GOLDEN_COVE && (pmu.by_latency & pmu_insn.counters) &&
         !(pmu.loads_aux & pmu_insn.counters)))
        return SOURCE_UNKNOWN;
    if (pmu.generation->core == PANTHER_COVE)
        return pmu.latency == MISS_LATENCY ? PANTHER_COVE_LOCAL_DRAM : PANTHER_COVE_L1;
    return pmu.latency == MISS_LATENCY ? SOURCE_LOCAL_DRAM : SOURCE_L1;
}

// The cycles since the instruction before it retired.
Bit64u pebs_retire_latency()
{
    return pmu.latency ? pmu.latency : 1;
}

// The state after the instruction.
Bit64u *pebs_copy_registers(Bit64u *out)
{
    *out++ = CPU->read_eflags();
    *out++ = RIP;
    for (unsigned n = 0; n < 16; n++)
        *out++ = BX_READ_64BIT_REG(n);
    return out;
}

Bit64u *pebs_copy_xmm(Bit64u *out)
{
    for (unsigned n = 0; n < 32; n++)
        *out++ = BX_READ_XMM_REG(n / 2).xmm64u(n % 2);
    return out;
}

static Bit64u *add_memory(Bit64u *out)
{
    Bit64u latency = pmu.latency;

    *out++ = pebs_data_address();
    *out++ = pebs_data_source();
    *out++ = pmu.generation->core >= CRESTMONT ? latency << 32 | latency
                                               : latency; // the cache's; the instruction's
    return out;
}

static Bit64u *build_format_3(Bit64u *out, Bit64u counters)
{
    static const unsigned order[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15 };

    *out++ = CPU->read_eflags();
    *out++ = RIP;
    for (unsigned n : order)
        *out++ = BX_READ_64BIT_REG(n);
    *out++ = counters;
    out = add_memory(out);
    *out++ = pmu_insn.ip;
    *out++ = 0; // TSX
    *out++ = CPU->get_Virtual_TSC();
    return out;
}

static Bit64u *build_format_4(Bit64u *record, Bit64u counters)
{
    Bit64u groups = counters & pmu.adaptive ? pmu.data_cfg : 0, *out = record + 1;

    *out++ = pmu_insn.ip;
    *out++ = counters;
    *out++ = CPU->get_Virtual_TSC();
    if (groups & GROUP_MEMORY) {
        out = add_memory(out);
        *out++ = 0; // TSX
    }
    if (groups & GROUP_GPRS)
        out = pebs_copy_registers(out);
    if (groups & GROUP_XMM)
        out = pebs_copy_xmm(out);
    if (groups & GROUP_LBR) // whoever's branches they are, and whether or not LBR is on
        out = lbr_copy(out, (groups >> 24) % LBR_DEPTH + 1);
    record[0] = Bit64u(8 * (out - record)) << 48 | groups;
    if (pmu.generation->timed())
        record[0] |= pebs_retire_latency() << 32;
    return out;
}

// The XMM and LBR groups are left out.
static void record_to_trace(const Bit64u *record, Bit64u counters)
{
    pt_block blocks[3] = { { BLOCK_BASIC, 3, record + 1 } }, *block = blocks + 1;

    if (record[0] & GROUP_MEMORY)
        *block++ = { BLOCK_MEMORY, 4, record + 4 };
    if (record[0] & GROUP_GPRS)
        *block++ = { BLOCK_GPRS, 18, record + (record[0] & GROUP_MEMORY ? 8 : 4) };
    pt_write_record(blocks, block - blocks);

    pmu.status &= ~counters;
    EACH_BIT(n, counters)
        pmu_load_counter(n, pmu.reload[n]);
    // No status bit is known to go with this interrupt.
    if (pmu.pebs_enable & PEBS_INTERRUPT_EACH)
        pmu_raise_interrupt();
}

// The accesses are supervisor-mode and linear, so in a guest they pass through EPT. One that faults
// does not return here. Nothing is committed before the index is stored, so the counters stay armed
// and their next event tries again: the record skids by one event, as in EPT-friendly PEBS. What
// Skylake does instead is not modelled.
void pebs_record(Bit64u counters)
{
    Bit64u record[4 + 4 + 18 + 32 + 3 * LBR_DEPTH], reload[64], ds = pmu.ds_area;
    const Bit64u *end = pmu.generation->format() < 4 ? build_format_3(record, counters)
                                                     : build_format_4(record, counters);
    Bit64u size = 8 * (end - record);
    unsigned fixed_slot = pmu.generation->format() < 5 ? 8 : FIXED0;

    if (pmu.pebs_enable & PEBS_TO_PT) {
        record_to_trace(record, counters);
        return;
    }

    pmu.recording = true;
    Bit64u index = CPU->system_read_qword(ds + DS_INDEX);
    Bit64u threshold = CPU->system_read_qword(ds + DS_THRESHOLD);
    bool fits = index + size <= CPU->system_read_qword(ds + DS_MAXIMUM);
    EACH_BIT(n, counters)
        reload[n] =
            CPU->system_read_qword(ds + DS_RELOAD + 8 * (n < FIXED0 ? n : fixed_slot + n - FIXED0));
    if (fits) {
        for (Bit64u n = 0; n < size / 8; n++)
            CPU->system_write_qword(index + 8 * n, record[n]);
        CPU->system_write_qword(ds + DS_INDEX, index + size);
    }
    pmu.recording = false;

    pmu.armed &= ~counters;
    if (!fits) // no record and no reload; the overflow bits stay set
        return;
    pmu.status &= ~counters;
    EACH_BIT(n, counters)
        pmu_load_counter(n, reload[n] & COUNT_MASK);
    if (index + size >= threshold)
        pmu.status |= STATUS_BUFFER;
    if (index + size >= threshold || (counters & pmu.interrupting))
        pmu_raise_interrupt();
}
