/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/record.h"

#include "trial/vm.h"

/* The size of each group in words. SDM volume 3, "Adaptive PEBS". */
enum {
    BASIC_WORDS = 4,
    MEMORY_WORDS = 4,
    GPR_WORDS = 18,
    XMM_WORDS = 32,
    LBR_ENTRY_WORDS = 3,
    SI_IN_GPRS = 8,
};

/* Older CPUs keep flags above the address. */
bool branch_is_foreign(uint64_t value)
{
    return (value & ((UINT64_C(1) << 48) - 1)) >= VM_CODE_END;
}

static const uint64_t *read_memory(const uint64_t *word, struct pebs_record *record)
{
    record->address = word[0];
    record->source = word[1];
    record->latency = word[2];
    /* Real mode reaches no further. */
    record->foreign += record->address > UINT16_MAX;
    return word + MEMORY_WORDS;
}

static const uint64_t *read_registers(const uint64_t *word, struct pebs_record *record)
{
    record->si = word[SI_IN_GPRS];
    for (size_t i = 0; i < GPR_WORDS; i++)
        record->foreign += word[i] > UINT32_MAX;
    return word + GPR_WORDS;
}

bool pebs_record_next(const uint64_t **words, size_t *count, struct pebs_record *record)
{
    const uint64_t *word = *words;

    if (*count < BASIC_WORDS)
        return false;
    *record = (struct pebs_record){ word[0] >> 48, word[0] & UINT32_MAX, word[1], word[2] };

    size_t size = record->size / sizeof(*word), least = BASIC_WORDS;
    least += record->groups & GROUP_MEMORY ? MEMORY_WORDS : 0;
    least += record->groups & GROUP_GPRS ? GPR_WORDS : 0;
    least += record->groups & GROUP_XMM ? XMM_WORDS : 0;
    if (size < least || size > *count)
        return false;
    *words += size;
    *count -= size;

    record->foreign = branch_is_foreign(record->ip);
    word += BASIC_WORDS;
    if (record->groups & GROUP_MEMORY)
        word = read_memory(word, record);
    if (record->groups & GROUP_GPRS)
        word = read_registers(word, record);
    for (size_t i = 0; record->groups & GROUP_XMM && i < XMM_WORDS; i++)
        record->foreign += *word++ != 0;
    for (; *words - word >= LBR_ENTRY_WORDS; word += LBR_ENTRY_WORDS) {
        record->foreign += branch_is_foreign(word[0] | word[1]);
        record->loop_branches += word[1] == ROUTINE_LOADS;
    }
    return true;
}
