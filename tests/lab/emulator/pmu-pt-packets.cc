/* SPDX-License-Identifier: LGPL-2.1-or-later */
// The packets of Intel PT: control flow, the TSC, and PEBS records. No IP or return is compressed.
#include "pmu-model.h"

enum {
    TIP = 0x0d,
    TIP_ENABLE = 0x11,
    TIP_DISABLE = 0x01,
    FUP = 0x1d,
    WITH_WHOLE_IP = 0xc0,
    TSC = 0x19,
    MODE = 0x99,
    PSB_END = 0x2302,
    VMCS = 0xc802,
    BLOCK_BEGIN = 0x6302,
    BLOCK_END = 0x3302
};
const Bit64u PSB_HALF = 0x8202820282028202;

static bool context_is_traced()
{
    const pt_state &pt = pmu.pt;

    return (pt.ctl & (CPL ? PT_USER : PT_OS)) &&
           (!(pt.ctl & PT_CR3_FILTER) || (CPU->cr3 & ~BX_CONST64(0xfff)) == pt.cr3_match);
}

static bool address_is_traced(Bit64u ip)
{
    bool filtered = false;

    for (unsigned n = 0; n < PT_RANGES; n++) {
        if ((pmu.pt.ctl >> (32 + 4 * n) & 15) != 1)
            continue;
        if (ip >= pmu.pt.ranges[2 * n] && ip <= pmu.pt.ranges[2 * n + 1])
            return true;
        filtered = true;
    }
    return !filtered;
}

static bool flow_is_traced()
{
    return (pmu.pt.ctl & PT_BRANCHES) && context_is_traced() && address_is_traced(RIP);
}

static void flush_outcomes()
{
    if (pmu.pt.outcomes > 1)
        pt_output(pmu.pt.outcomes << 1, 1);
    pmu.pt.outcomes = 1;
}

static void add_outcome(bool taken)
{
    pmu.pt.outcomes = pmu.pt.outcomes << 1 | taken;
    if (pmu.pt.outcomes >> 6)
        flush_outcomes();
}

static void packet(Bit64u header, unsigned header_size, Bit64u payload = 0, unsigned size = 0)
{
    flush_outcomes();
    pt_output(header, header_size);
    pt_output(payload, size);
}

static void ip_packet(unsigned kind, Bit64u ip)
{
    packet(kind | WITH_WHOLE_IP, 1, ip, 8);
}

static void time_packet()
{
    if (pmu.pt.ctl & PT_TSC)
        packet(TSC, 1, CPU->get_Virtual_TSC(), 7);
}

static void mode_packet()
{
    packet(MODE, 1, CPU->long64_mode() | CPU->sregs[BX_SEG_REG_CS].cache.u.segment.d_b << 1, 1);
}

static void synchronize()
{
    flush_outcomes();
    pmu.pt.bytes_since_psb = 0;
    packet(PSB_HALF, 8, PSB_HALF, 8);
    time_packet();
    if (CPU->in_vmx_guest && !(CPU->vmcs.vmexec_ctrls2.get() & PMU_PT_CONCEAL_GUEST))
        packet(VMCS, 2, CPU->vmcsptr >> 12, 5); // a physical address of the host's
    if (pmu.pt.flowing) {
        mode_packet();
        ip_packet(FUP, RIP);
    }
    packet(PSB_END, 2);
}

// The code has gone to RIP, and the decoder cannot tell that by itself.
static void transfer()
{
    pmu.pt.flowing = flow_is_traced();
    if (pmu.pt.flowing)
        ip_packet(TIP, RIP);
    else if (context_is_traced())
        ip_packet(TIP_DISABLE, RIP);
    else
        packet(TIP_DISABLE, 1);
}

void pt_before_instruction()
{
    pt_state &pt = pmu.pt;

    if (!pt_is_triggered())
        return;
    pt_output_prepare();

    if (pt.flowing && RIP != pt.next_ip) { // an interrupt or an exception
        ip_packet(FUP, pt.next_ip);
        transfer();
    }
    if (!pt.bytes_since_psb || pt.bytes_since_psb >= BIT(11 + (pt.ctl >> 24 & 15)))
        synchronize();
    if (!pt.flowing && flow_is_traced()) {
        time_packet();
        mode_packet();
        ip_packet(TIP_ENABLE, RIP);
        pt.flowing = true;
    }
    pt.next_ip = RIP;
}

void pt_after_instruction()
{
    unsigned kind = pmu_insn.events & PMU_TAKEN ? pmu_insn.kind : unsigned(PMU_CONDITIONAL);

    if (!pmu.pt.flowing)
        return;
    if (!flow_is_traced() ||
        (kind != PMU_CONDITIONAL && kind != BX_INSTR_IS_JMP && kind != BX_INSTR_IS_CALL))
        transfer();
    else if (kind == PMU_CONDITIONAL && (pmu_insn.events & PMU_BRANCH))
        add_outcome(pmu_insn.events & PMU_TAKEN);
    pmu.pt.next_ip = RIP;
}

void pt_end_flow()
{
    if (pmu.pt.flowing) {
        ip_packet(FUP, pmu.pt.next_ip);
        packet(TIP_DISABLE, 1);
    }
    pmu.pt.flowing = false;
}

// A record is dropped if the trace is off. A block has at most 32 items.
void pt_write_record(const pt_block *blocks, unsigned count)
{
    if (!pt_is_triggered() || !context_is_traced())
        return;

    time_packet();
    for (const pt_block *block = blocks; block < blocks + count; block++) {
        packet(BLOCK_BEGIN, 2, block->type, 1);
        for (unsigned id = 0; id < block->count; id++)
            packet(id << 3 | 4, 1, block->items[id], 8);
    }
    packet(BLOCK_END, 2);
}
