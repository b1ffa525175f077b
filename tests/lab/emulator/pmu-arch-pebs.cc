/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Architectural PEBS. What it does in a guest follows the SDM, "Translation of Guest-Physical
// Addresses Used by Architectural PEBS". Its registers and records follow Linux's driver,
// as does the automatic reload of counters, which takes its value from the same register.
#include <algorithm>

#include "pmu-model.h"

enum {
    MSR_BASE = 0x3f4,
    MSR_INDEX = 0x3f5,
    MSR_CONFIG0 = 0x1903,
    MSR_FIXED_CONFIG0 = 0x1983
};

// A counter's configuration and a record's header have the groups in the same bits.
const Bit64u GROUP_LBR = 3 * BIT(40), GROUP_XMM = BIT(49), GROUP_GPRS = BIT(61),
             GROUP_MEMORY = BIT(62), GROUPS = GROUP_LBR | GROUP_XMM | GROUP_GPRS | GROUP_MEMORY;
const Bit64u CONFIG_RELOAD = 0xffffffff, CONFIG_ENABLE = BIT(63);
const Bit64u HEADER_64_BIT = BIT(30), HEADER_CONTINUED = BIT(31), HEADER_BASIC = BIT(63);
const Bit64u INDEX_OFFSET = 0x7fffff0, INDEX_FULL = BIT(31), INDEX_INTERRUPTS = BIT(32),
             INDEX_THRESHOLD = INDEX_OFFSET << 32;
const Bit64u BASE_ORDER = 15, PAGE_BYTES = 4096;

// Bochs asks this before it resets the model.
bool pmu_has_architectural_pebs()
{
    return pmu_chosen_generation().architectural_pebs();
}

// As on a real Panther Lake, with the automatic reload, and less the counters' snapshots and the
// wider vector registers.
void arch_pebs_cpuid(Bit32u subleaf, Bit32u registers[4])
{
    const Bit32u counters[] = { 0xff, 3, 0xf, 1 }; // general, those with PDist; the same of fixed

    if (subleaf == 0) {
        registers[0] |= BIT(2) | BIT(4) | BIT(5);
        registers[1] = 3; // the second unit mask, and the comparison for equality
    }
    if (subleaf == 2) // any counter can reload any other
        for (unsigned n = 0; n < 4; n++)
            registers[n] = counters[n % 2 * 2];
    if (subleaf == 4)
        registers[1] = GROUPS >> 32;
    if (subleaf == 5)
        memcpy(registers, counters, sizeof(counters));
}

static int counter_of(Bit32u index)
{
    Bit32u general = index - MSR_CONFIG0, fixed = index - MSR_FIXED_CONFIG0;

    if (general % 4 == 0 && general / 4 < pmu.generation->general)
        return int(general / 4);
    return fixed % 4 == 0 && fixed / 4 < pmu.generation->fixed ? int(FIXED0 + fixed / 4) : -1;
}

static Bit64u *register_of(Bit32u index)
{
    if (!pmu.generation->architectural_pebs())
        return nullptr;
    if (counter_of(index) >= 0)
        return &pmu.pebs_config[counter_of(index)];
    if (counter_of(index + 1) >= 0)
        return &pmu.reload_causes[counter_of(index + 1)];
    return index == MSR_BASE ? &pmu.pebs_base : index == MSR_INDEX ? &pmu.pebs_index : nullptr;
}

int arch_pebs_rdmsr(Bit32u index, Bit64u *value)
{
    if (!register_of(index))
        return -1;
    *value = *register_of(index);
    return 1;
}

int arch_pebs_wrmsr(Bit32u index, Bit64u value)
{
    Bit64u writable = index == MSR_BASE ? (BX_PHY_ADDRESS_MASK & -PAGE_BYTES) | BASE_ORDER
                      : index == MSR_INDEX
                          ? INDEX_OFFSET | INDEX_FULL | INDEX_INTERRUPTS | INDEX_THRESHOLD
                      : counter_of(index) < 0 ? pmu.generation->counter_mask()
                                              : CONFIG_ENABLE | GROUPS | CONFIG_RELOAD;

    if (!register_of(index))
        return -1;
    if (value & ~writable)
        return 0;
    *register_of(index) = value;
    if (int n = counter_of(index); n >= 0)
        pmu.pebs_enable = (pmu.pebs_enable & ~BIT(n)) | (value >> 63) << n;
    return 1;
}

// The driver counts on a value of 0 to give 0, so it is taken to have a sign.
static void reload(unsigned n)
{
    pmu_load_counter(n, Bit64s(Bit32s(pmu.pebs_config[n])) & COUNT_MASK);
}

void arch_reload_counters(Bit64u overflowed)
{
    EACH_BIT(n, pmu.generation->counter_mask())
        if (pmu.reload_causes[n] & overflowed)
            reload(n);
}

static Bit64u *add(Bit64u *out, std::initializer_list<Bit64u> words)
{
    return std::copy(words.begin(), words.end(), out);
}

static void write_header(Bit64u *fragment, const Bit64u *end, Bit64u bits)
{
    add(fragment, { bits | (CPU->long64_mode() ? HEADER_64_BIT : 0) | 8 * (end - fragment), 0 });
}

// The CPU may cut a record between any two groups. Here the two large ones come in a fragment.
static Bit64u *build(Bit64u *record, Bit64u counters, Bit64u groups)
{
    const Bit64u later = groups & (GROUP_XMM | GROUP_LBR), latency = pmu.latency;
    Bit64u *out = add(record + 2, { pmu_insn.ip, counters, CPU->get_Virtual_TSC(),
                                    BIT(16) | pebs_retire_latency(), 0, 0 });

    if (groups & GROUP_MEMORY)
        out = add(out, { pebs_data_address(), 0, 0, 0, 0, pebs_data_source(),
                         latency << 32 | latency, 0 });
    if (groups & GROUP_GPRS)
        out = add(pebs_copy_registers(out), { 0, 0 });
    write_header(record, out, HEADER_BASIC | (groups & ~later) | (later ? HEADER_CONTINUED : 0));
    if (!later)
        return out;

    Bit64u *fragment = out;
    out += 2;
    if (groups & GROUP_XMM)
        out = pebs_copy_xmm(add(out, { 2, 0 }));
    if (groups & GROUP_LBR) // whoever's branches they are, and whether or not LBR is on
        out =
            lbr_copy(add(out, { 0, pmu.lbr.filter, LBR_DEPTH, 0, 0, 0 }), 4 << (groups >> 40 & 3));
    write_header(fragment, out, later);
    return out;
}

// Without the control, a guest's address is the host's physical one.
static Bit64u translate(Bit64u address)
{
    if (!CPU->in_vmx_guest || !(CPU->vmcs.vmexec_ctrls3.get() & PMU_PEBS_USES_GPA))
        return address;
    return CPU->translate_guest_physical(address, 0, false, false, false, false, false, BX_WRITE);
}

// An access that exits does not return here, and leaves the status, the counters and the index as
// they were. The SDM does not say when the record comes then. Here it is at the next event.
void arch_pebs_record(Bit64u counters)
{
    Bit64u record[2 + 6 + 8 + 20 + 2 + 34 + 6 + 3 * LBR_DEPTH], groups = 0;

    EACH_BIT(n, counters)
        groups |= pmu.pebs_config[n] & GROUPS;

    Bit64u words = build(record, counters, groups) - record, offset = pmu.pebs_index & INDEX_OFFSET;
    Bit64u start = (pmu.pebs_base & -PAGE_BYTES) + offset, end = offset + 8 * words;

    if ((pmu.pebs_index & INDEX_FULL) || end > PAGE_BYTES << (pmu.pebs_base & BASE_ORDER) ||
        end > INDEX_OFFSET) { // no record and no reload; the overflow bits stay set
        pmu.pebs_index |= INDEX_FULL;
        pmu.armed &= ~counters;
        return;
    }

    pmu.recording = true;
    for (Bit64u n = 0; n < words; n++)
        CPU->access_write_physical(translate(start + 8 * n), 8, &record[n]);
    pmu.recording = false;

    pmu.pebs_index += 8 * words;
    pmu.status &= ~counters;
    EACH_BIT(n, counters)
        reload(n);

    // While its status bit is set, the threshold raises no second interrupt.
    bool reached = (pmu.pebs_index & INDEX_INTERRUPTS) && !(pmu.status & STATUS_THRESHOLD) &&
                   end >= (pmu.pebs_index & INDEX_THRESHOLD) >> 32;
    if (reached)
        pmu.status |= STATUS_THRESHOLD;
    if (reached || (counters & pmu.interrupting))
        pmu_raise_interrupt();
}
