/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/libvirt/pool-note.h"

#include "base/text.h"
#include "platform/libvirt/namespace.h"

static const char *const attributes[POOL_FIELD_COUNT] = { "cpu", "capabilities", "counters",
                                                          "fixed-counters", "extra-registers" };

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
        const char *digits = text_after(xml_attribute(note, attributes[i]) ?: "", "0x");
        uint64_t value = 0;

        key.known &=
            digits && text_equal(text_read_number(digits, 16, &value), "") && value <= UINT32_MAX;
        key.value[i] = (uint32_t)value;
    }
    return key;
}

void pool_note_write(const struct pool_key *key, struct buffer *out)
{
    buffer_puts(out, "<pool version='1'");
    for (size_t i = 0; i < POOL_FIELD_COUNT; i++)
        buffer_printf(out, " %s='0x%x'", attributes[i], key->value[i]);
    buffer_puts(out, "/>");
}
