/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/libvirt/pool-note.h"

#include "base/text.h"
#include "platform/libvirt/namespace.h"

/* The note has PT as a bit of the extra registers. Load latency follows from the capabilities. */
static const char *const attributes[POOL_FIELD_COUNT] = {
    [POOL_CPU] = "cpu",
    [POOL_CAPABILITIES] = "capabilities",
    [POOL_COUNTERS] = "counters",
    [POOL_FIXED_COUNTERS] = "fixed-counters",
    [POOL_EXTRA_REGISTERS] = "extra-registers",
};
#define EXTRA_PT 4U

xmlNode *pool_note_find(xmlNode *metadata)
{
    FOR_EACH_CHILD(node, metadata)
        if (xml_is_in(node, POOL_NAMESPACE, "pool"))
            return node;
    return NULL;
}

struct pool_key pool_note_read(const xmlNode *note)
{
    struct pool_key key = { .known = text_equal(xml_attribute(note, "version"), "1") };

    for (size_t i = 0; i < POOL_FIELD_COUNT; i++) {
        if (!attributes[i])
            continue;

        const char *digits = text_after(xml_attribute(note, attributes[i]) ?: "", "0x");
        uint64_t value = 0;

        key.known &=
            digits && text_equal(text_read_number(digits, 16, &value), "") && value <= UINT32_MAX;
        key.value[i] = (uint32_t)value;
    }
    key.value[POOL_LOAD_LATENCY] = !!(key.value[POOL_CAPABILITIES] & PERF_CAP_BASELINE);
    key.value[POOL_PT] = !!(key.value[POOL_EXTRA_REGISTERS] & EXTRA_PT);
    key.value[POOL_EXTRA_REGISTERS] &= ~EXTRA_PT;
    return key;
}

void pool_note_write(const struct pool_key *key, struct buffer *out)
{
    struct pool_key noted = *key;

    noted.value[POOL_EXTRA_REGISTERS] |= key->value[POOL_PT] ? EXTRA_PT : 0;
    buffer_puts(out, "<pool version='1'");
    for (size_t i = 0; i < POOL_FIELD_COUNT; i++)
        if (attributes[i])
            buffer_printf(out, " %s='0x%x'", attributes[i], noted.value[i]);
    buffer_puts(out, "/>");
}
