/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/trace.h"

#include "base/macro.h"

#define EXTENDED 0x02
#define BLOCK_BASIC 4
#define BLOCK_HAS_SHORT_ITEMS 0x80
#define ITEM_IP 0x04

/* The second byte of a packet that starts with EXTENDED. */
enum {
    PIP = 0x43,
    VMCS = 0xc8,
    LONG_TNT = 0xa3,
    BLOCK_BEGIN = 0x63,
    BLOCK_END = 0x33,
    BLOCK_END_WITH_IP = 0xb3,
    OVERFLOW = 0xf3,
};

struct reader {
    const unsigned char *at;
    uint64_t expected_ip;
    bool in_block;
    unsigned block; /* the last byte of its first packet */
    struct trace_summary summary;
};

static bool is_item(const struct reader *reader)
{
    return reader->in_block && (reader->at[0] & 7) == 4;
}

/* TIP, TIP.PGE, TIP.PGD and FUP. */
static bool has_ip(unsigned header)
{
    header &= 0x1f;
    return header == 0x0d || header == 0x11 || header == 0x01 || header == 0x1d;
}

/* Returns 0 for an unknown one. */
static size_t packet_size(const struct reader *reader, size_t left)
{
    /* Those without a name are PSB, PSBEND, CBR, TMA, TraceStop and MNT. */
    static const unsigned char extended[256] = {
        [PIP] = 8,      [VMCS] = 7,  [LONG_TNT] = 8, [BLOCK_BEGIN] = 3, [BLOCK_END] = 2,
        [OVERFLOW] = 2, [0x82] = 16, [0x23] = 2,     [0x03] = 4,        [BLOCK_END_WITH_IP] = 2,
        [0x73] = 7,     [0x83] = 2,  [0xc3] = 11,
    };
    static const unsigned char by_ip_bytes[8] = { 1, 3, 5, 7, 7, 0, 9, 0 };
    unsigned header = reader->at[0];

    if (is_item(reader))
        return reader->block & BLOCK_HAS_SHORT_ITEMS ? 5 : 9;
    if (header == EXTENDED)
        return left < 2 ? 2 : extended[reader->at[1]];
    if (header % 2 == 0) /* PAD, or a short TNT */
        return 1;
    if (has_ip(header))
        return by_ip_bytes[header >> 5];
    /* TSC; MTC and MODE */
    return header == 0x19 ? 8 : header == 0x59 || header == 0x99 ? 2 : 0;
}

static uint64_t payload(const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, bytes, size);
    return value;
}

static void note_address(struct reader *reader, uint64_t address)
{
    if (address > reader->summary.highest_address)
        reader->summary.highest_address = address;
}

/* The highest bit that is set only marks where the outcomes begin. */
static void note_outcomes(struct reader *reader, uint64_t bits)
{
    if (bits)
        reader->summary.taken += (uint64_t)__builtin_popcountll(bits) - 1;
}

static void read_extended(struct reader *reader)
{
    const unsigned char *rest = reader->at + 2;

    switch (reader->at[1]) {
    case PIP:
        note_address(reader, payload(rest, 6) >> 1 << 5);
        break;
    case VMCS:
        note_address(reader, payload(rest, 5) << 12);
        break;
    case LONG_TNT:
        note_outcomes(reader, payload(rest, 6));
        break;
    case BLOCK_BEGIN:
        reader->in_block = true;
        reader->block = *rest;
        break;
    case BLOCK_END:
    case BLOCK_END_WITH_IP:
    case OVERFLOW:
        reader->in_block = false;
        break;
    default:
        break;
    }
}

static void read_packet(struct reader *reader, size_t size)
{
    unsigned header = reader->at[0];

    if (is_item(reader)) {
        if (header != ITEM_IP || (reader->block & 0x1f) != BLOCK_BASIC)
            return;

        uint64_t ip = payload(reader->at + 1, size - 1);
        reader->summary.records++;
        reader->summary.right_records += ip == reader->expected_ip;
        note_address(reader, ip);
    } else if (header == EXTENDED) {
        read_extended(reader);
    } else if (header % 2 == 0) {
        note_outcomes(reader, header);
    } else if (has_ip(header)) {
        note_address(reader, payload(reader->at + 1, size - 1));
    }
}

struct trace_summary trace_summarize(const void *trace, size_t size, uint64_t expected_ip)
{
    struct reader reader = { .at = trace, .expected_ip = expected_ip };

    while (size > 0) {
        size_t length = packet_size(&reader, size);

        reader.summary.malformed = length == 0;
        if (length == 0 || length > size)
            break;
        read_packet(&reader, length);
        reader.at += length;
        size -= length;
    }
    return reader.summary;
}
