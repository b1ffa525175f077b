/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/record.h"

#include "base/macro.h"
#include "trial/vm.h"

#define ARCH_CONTINUED (UINT64_C(1) << 31)
#define ARCH_BASIC (UINT64_C(1) << 63)

enum {
    BASIC_WORDS = 4,
    ARCH_HEADER_WORDS = 2,
    ARCH_BASIC_WORDS = 6,
    GPRS = 18,
    SI_IN_GPRS = 8,
    XMM_WORDS = 32,
    LBR_ENTRY_WORDS = 3,
};

/* In words. SDM volume 3, "Adaptive PEBS", and Linux's struct arch_pebs_header and its like. */
static const struct layout {
    size_t memory, source_in_memory, gprs, before_xmm, before_lbrs;
} adaptive = { 4, 1, GPRS, 0, 0 }, architectural = { 8, 5, GPRS + 2, 2, 6 };

/* A fragment's header has them where CFG_C does. */
static const struct {
    uint64_t adaptive, architectural;
} group_bits[] = {
    { GROUP_MEMORY, UINT64_C(1) << 62 },
    { GROUP_GPRS, UINT64_C(1) << 61 },
    { GROUP_XMM, UINT64_C(1) << 49 },
    { GROUP_LBR, UINT64_C(3) << 40 },
};

uint64_t groups_for_arch_pebs(uint64_t groups)
{
    uint64_t bits = 0;

    FOR_EACH(group, group_bits)
        bits |= groups & group->adaptive ? group->architectural : 0;
    return bits;
}

static uint64_t groups_of_fragment(uint64_t header)
{
    uint64_t groups = 0;

    FOR_EACH(group, group_bits)
        groups |= header & group->architectural ? group->adaptive : 0;
    return groups;
}

/* Older CPUs keep flags above the address. */
bool branch_is_foreign(uint64_t value)
{
    return (value & ((UINT64_C(1) << 48) - 1)) >= VM_CODE_END;
}

/* Returns NULL if there are fewer. */
static const uint64_t *take_words(struct pebs_buffer *buffer, size_t count)
{
    if (count > buffer->count)
        return NULL;
    buffer->words += count;
    buffer->count -= count;
    return buffer->words - count;
}

/* Returns false if the GROUPS need more than REST has. */
static bool read_groups(struct pebs_buffer rest, const struct layout *layout, uint64_t groups,
                        struct pebs_record *record)
{
    const uint64_t *word;

    record->groups |= groups;
    if (groups & GROUP_MEMORY) {
        if (!(word = take_words(&rest, layout->memory)))
            return false;
        record->address = word[0];
        record->source = word[layout->source_in_memory];
        record->latency = word[layout->source_in_memory + 1];
        /* Real mode reaches no further. */
        record->foreign += record->address > UINT16_MAX;
    }
    if (groups & GROUP_GPRS) {
        if (!(word = take_words(&rest, layout->gprs)))
            return false;
        record->si = word[SI_IN_GPRS];
        for (size_t i = 0; i < GPRS; i++)
            record->foreign += word[i] > UINT32_MAX;
    }
    if (groups & GROUP_XMM) {
        if (!(word = take_words(&rest, layout->before_xmm + XMM_WORDS)))
            return false;
        for (size_t i = 0; i < XMM_WORDS; i++)
            record->foreign += word[layout->before_xmm + i] != 0;
    }
    if (groups & GROUP_LBR && !take_words(&rest, layout->before_lbrs))
        return false;
    while ((word = take_words(&rest, LBR_ENTRY_WORDS))) {
        record->foreign += branch_is_foreign(word[0] | word[1]);
        record->loop_branches += word[1] == ROUTINE_LOADS;
    }
    return true;
}

/* A record or a fragment of SIZE bytes. It is empty if that does not fit. */
static struct pebs_buffer take_part(struct pebs_buffer *buffer, uint64_t size,
                                    struct pebs_record *record)
{
    const uint64_t *words = take_words(buffer, size / sizeof(*words));

    record->size += size;
    return (struct pebs_buffer){ .words = words, .count = words ? size / sizeof(*words) : 0 };
}

static bool read_adaptive(struct pebs_buffer *buffer, struct pebs_record *record)
{
    struct pebs_buffer rest = take_part(buffer, buffer->words[0] >> 48, record);
    const uint64_t *basic = take_words(&rest, BASIC_WORDS);

    if (!basic)
        return false;
    record->ip = basic[1];
    record->counters = basic[2];
    return read_groups(rest, &adaptive, basic[0] & UINT32_MAX, record);
}

/* A fragment with nothing but a size is padding, and the record goes on after it. */
static bool read_architectural(struct pebs_buffer *buffer, struct pebs_record *record)
{
    while (buffer->count) {
        const uint64_t header = buffer->words[0], *basic;
        struct pebs_buffer rest = take_part(buffer, header & UINT16_MAX, record);

        if (!take_words(&rest, ARCH_HEADER_WORDS))
            return false;
        if (!(header >> 16))
            continue;
        if (header & ARCH_BASIC) {
            if (!(basic = take_words(&rest, ARCH_BASIC_WORDS)))
                return false;
            record->ip = basic[0];
            record->counters = basic[1];
        }
        if (!read_groups(rest, &architectural, groups_of_fragment(header), record))
            return false;
        if (!(header & ARCH_CONTINUED))
            return true;
    }
    return false;
}

bool pebs_record_next(struct pebs_buffer *buffer, struct pebs_record *record)
{
    struct pebs_buffer rest = *buffer;

    *record = (struct pebs_record){ 0 };
    if (!rest.count || !(rest.architectural ? read_architectural : read_adaptive)(&rest, record))
        return false;
    record->foreign += branch_is_foreign(record->ip);
    *buffer = rest;
    return true;
}
