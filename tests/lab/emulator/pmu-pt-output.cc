/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Where the packets of Intel PT go: a table of regions (ToPA), or a single range.
//
// As in silicon, addresses are translated ahead of their use, between two instructions. So a guest
// can exit with an EPT violation for a page that the trace has not reached, and loses no packet.
#include "pmu-model.h"

const Bit64u TOPA_END = 1, TOPA_INT = 4, TOPA_STOP = 16, TOPA_RESERVED = 0xfff0000000000c2a;
const Bit64u PAGE_BYTES = 4096;

static Bit64u translate(Bit64u address, unsigned access)
{
    if (!CPU->in_vmx_guest || !CPU->vmcs.vmexec_ctrls2.PROCESSOR_TRACE_USE_GPA())
        return address;

    pmu.recording = true;
    address = CPU->translate_guest_physical(address, 0, false, false, false, false, false, access);
    pmu.recording = false;
    return address;
}

static Bit64u read_entry(const pt_position &at)
{
    return CPU->read_physical_qword(translate(at.base + 8 * at.index, BX_READ), BX_MEMTYPE_WB,
                                    BX_ACCESS_REASON_NOT_SPECIFIED);
}

// The output from AT to the end of its page. One without a size stands for an operational error.
static pt_piece piece_at(pt_position at)
{
    Bit64u entry = at.base, size = (at.index + 1) << 7;
    bool topa = pmu.pt.ctl & PT_TOPA;

    if (topa) {
        entry = read_entry(at);
        if ((entry & TOPA_END) && at.index) {
            at = { entry & -PAGE_BYTES, 0, 0 };
            entry = read_entry(at);
        }
        size = PAGE_BYTES << (entry >> 6 & 15);
    }

    Bit64u start = topa ? entry & -PAGE_BYTES : entry;
    if ((topa && ((entry & (TOPA_END | TOPA_RESERVED)) || at.base % PAGE_BYTES)) ||
        (size & (size - 1)) || start % size || at.offset >= size)
        return { at };

    Bit64u bytes = BX_MIN(size - at.offset, PAGE_BYTES - at.offset % PAGE_BYTES);
    pt_piece piece = { at, at, translate(start + at.offset, BX_WRITE), bytes };
    piece.next.offset += bytes;
    if (piece.next.offset == size) {
        piece.interrupts = topa && (entry & TOPA_INT);
        piece.stops = topa && (entry & TOPA_STOP);
        if (!piece.stops)
            piece.next = { at.base, at.index + topa, 0 };
    }
    return piece;
}

// An instruction's packets take less than a page, unless a single range is that small.
void pt_output_prepare()
{
    pt_state &pt = pmu.pt;
    Bit64u bytes = 0;

    for (unsigned n = 0; bytes < PAGE_BYTES && n < PT_PIECES; bytes += pt.pieces[n++].size) {
        if (n && (!pt.pieces[n - 1].size || pt.pieces[n - 1].stops))
            return;
        if (n == pt.prepared) {
            pt.pieces[n] = piece_at(n ? pt.pieces[n - 1].next : pt.position);
            pt.prepared++;
        }
    }
}

static void finish_piece()
{
    pt_state &pt = pmu.pt;

    pt.position = pt.pieces[0].next;
    if (pt.pieces[0].stops)
        pt.status |= PT_STOPPED;
    if (pt.pieces[0].interrupts) {
        pmu.status |= STATUS_TOPA;
        pmu_raise_interrupt();
    }
    memmove(pt.pieces, pt.pieces + 1, --pt.prepared * sizeof(pt.pieces[0]));
}

void pt_output(Bit64u value, unsigned size)
{
    pt_state &pt = pmu.pt;

    for (; size-- && pt_is_triggered() && pt.prepared; value >>= 8) {
        pt_piece &piece = pt.pieces[0];
        Bit8u byte = value;

        if (!piece.size) {
            pt.status |= PT_ERROR;
            return;
        }
        CPU->access_write_physical(piece.address++, 1, &byte);
        pt.bytes_since_psb++;
        piece.start.offset++;
        pt.position = piece.start;
        if (!--piece.size)
            finish_piece();
    }
}
