/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Last branch records: the model-specific ring of Skylake and Ice Lake, and the architectural
// stack of later CPUs. There is one set for host and guest, as in silicon.
#include "pmu-model.h"

enum {
    MSR_SELECT = 0x1c8,
    MSR_TOS = 0x1c9,
    MSR_ARCH_CTL = 0x14ce,
    MSR_ARCH_DEPTH = 0x14cf
};
enum {
    FROM,
    TO,
    INFO
};

static const Bit32u legacy_base[LBR_FIELDS] = { 0x680, 0x6c0, 0xdc0 };
static const Bit32u architectural_base[LBR_FIELDS] = { 0x1500, 0x1600, 0x1200 };

static const struct branch_kind {
    unsigned kind;
    unsigned select_bit;  // in LBR_SELECT, where it excludes
    unsigned control_bit; // in LBR_CTL, where it includes
    Bit64u type;          // in the architectural info register
} kinds[] = {
    { PMU_CONDITIONAL, 2, 16, 0 },  { BX_INSTR_IS_JMP_INDIRECT, 6, 18, 1 },
    { BX_INSTR_IS_JMP, 7, 17, 2 },  { BX_INSTR_IS_CALL_INDIRECT, 4, 20, 3 },
    { BX_INSTR_IS_CALL, 3, 19, 4 }, { BX_INSTR_IS_RET, 5, 21, 5 },
    { PMU_FAR, 8, 22, 8 },
};

static bool architectural()
{
    return pmu.generation->architectural_lbr();
}

void lbr_update_enable()
{
    pmu_insn.lbr_enabled = (architectural() ? pmu.lbr.filter : pmu.debugctl) & 1;
}

// Bochs asks this before it resets the model.
bool pmu_has_architectural_lbr()
{
    return pmu_chosen_generation().architectural_lbr();
}

bool pmu_lbr_control_is_valid(Bit64u value)
{
    return !(value & ~BX_CONST64(0x7f000f));
}

void pmu_debug_exception()
{
    (architectural() ? pmu.lbr.filter : pmu.debugctl) &= ~BIT(0);
    lbr_update_enable();
}

void lbr_vmentry()
{
    if (CPU->vmcs.vmentry_ctrls.LOAD_GUEST_LBR())
        pmu.lbr.filter = CPU->VMread64(VMCS_64BIT_GUEST_IA32_LBR_CTL);
}

// Without the two controls, the host's LBR_CTL goes on recording in the guest, and the reverse.
void lbr_vmexit()
{
    if (architectural())
        CPU->VMwrite64(VMCS_64BIT_GUEST_IA32_LBR_CTL, pmu.lbr.filter);
    if (CPU->vmcs.vmexit_ctrls1.CLEAR_IA32_LBR_CTRL())
        pmu.lbr.filter = 0;
}

static bool is_wanted(const branch_kind &branch)
{
    unsigned ring = CPL != 0; // where the branch ends

    if (architectural())
        return (pmu.lbr.filter & BIT(1 + ring)) && (pmu.lbr.filter & BIT(branch.control_bit));
    return !(pmu.lbr.filter & (BIT(ring) | BIT(branch.select_bit)));
}

void pmu_lbr_record(unsigned kind, Bit64u from, Bit64u to)
{
    bool call_stack = pmu.lbr.filter & (architectural() ? BIT(3) : BIT(9));

    for (const branch_kind &branch : kinds) {
        if (branch.kind != kind || !is_wanted(branch) || (pmu.status & STATUS_LBR_FROZEN))
            continue;
        if (call_stack && kind == BX_INSTR_IS_RET) {
            memset(pmu.lbr.entries[pmu.lbr.top], 0, sizeof(pmu.lbr.entries[pmu.lbr.top]));
            pmu.lbr.top = (pmu.lbr.top - 1) % LBR_DEPTH;
        } else {
            pmu.lbr.top = (pmu.lbr.top + 1) % LBR_DEPTH;
            pmu.lbr.entries[pmu.lbr.top][FROM] = from;
            pmu.lbr.entries[pmu.lbr.top][TO] = to;
            pmu.lbr.entries[pmu.lbr.top][INFO] = architectural() ? branch.type << 56 : 0;
        }
    }
}

static Bit64u *register_of(Bit32u index)
{
    for (unsigned field = 0; field < LBR_FIELDS; field++) {
        Bit32u n = index - (architectural() ? architectural_base : legacy_base)[field];

        if (n < LBR_DEPTH) // architectural entry 0 is always the newest
            return &pmu.lbr.entries[architectural() ? (pmu.lbr.top - n) % LBR_DEPTH : n][field];
    }
    if (index == (architectural() ? MSR_ARCH_CTL : MSR_SELECT))
        return &pmu.lbr.filter;
    return index == MSR_TOS && !architectural() ? &pmu.lbr.top : nullptr;
}

int lbr_rdmsr(Bit32u index, Bit64u *value)
{
    if (const Bit64u *found = register_of(index))
        *value = *found;
    else if (index == MSR_ARCH_DEPTH && architectural())
        *value = LBR_DEPTH;
    else
        return -1;
    return 1;
}

int lbr_wrmsr(Bit32u index, Bit64u value)
{
    if (index == MSR_ARCH_CTL && !(architectural() && pmu_lbr_control_is_valid(value)))
        return 0;
    if (Bit64u *found = register_of(index)) {
        *found = found == &pmu.lbr.top ? value % LBR_DEPTH : value;
        lbr_update_enable();
        return 1;
    }
    if (index != MSR_ARCH_DEPTH || !architectural())
        return -1;
    if (value == LBR_DEPTH)
        memset(pmu.lbr.entries, 0, sizeof(pmu.lbr.entries));
    return value == LBR_DEPTH;
}

Bit64u *lbr_copy(Bit64u *out, unsigned count)
{
    for (Bit64u n = 0; n < count; n++, out += LBR_FIELDS)
        memcpy(out, pmu.lbr.entries[(pmu.lbr.top - n) % LBR_DEPTH], sizeof(pmu.lbr.entries[0]));
    return out;
}
