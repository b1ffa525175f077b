/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/phrase.h"

#include <ctype.h>
#include <stdio.h>

/* The more particular phrases come first. Each has a row for every reason that can be behind it. */
static const struct phrase {
    const char *words;
    enum reason_code code;
} phrases[] = {
    /* libvirt and QEMU */
    { "unknown CPU feature: pebs", REASON_UNTRANSLATED },
    { "unknown CPU feature pebs", REASON_UNTRANSLATED },
    { "unknown CPU feature: lbr", REASON_UNTRANSLATED },
    { "x86_64-cpu.pebs", REASON_NO_QEMU },
    { "invtsc", REASON_CANNOT_SAVE },
    { "non-migratable CPU device", REASON_CANNOT_SAVE },
    { "PEBS does not fit here", REASON_OTHER_POOL },
    { "lbr-fmt", REASON_LBR_FORMAT },

    /* A guest's kernel */
    { "PEBS fmt0", REASON_FORMAT_0 },
    { "0x3f1", REASON_NO_ADAPTIVE },
    { "0x3f2", REASON_NO_ADAPTIVE },
    { "0x3f6", REASON_NO_LOAD_LATENCY },
    { "no PMU driver", REASON_NO_VPMU },
    { "software events only", REASON_NO_VPMU },

    /* perf */
    { "observability operations", REASON_PERF_DENIED },
    { "perf_event_paranoid", REASON_PERF_DENIED },
    { "branch stack sampling", REASON_LBR_HIDDEN },
    { "aux_output", REASON_KVM_NO_PEBS_VIA_PT },
    { "request may not be supported", REASON_PEBS_HIDDEN },
    { "request may not be supported", REASON_NO_ADAPTIVE },
    { "sampling/overflow-interrupts", REASON_PEBS_HIDDEN },
    { "sampling/overflow-interrupts", REASON_NO_ADAPTIVE },
    { "sampling/overflow-interrupts", REASON_NO_VPMU },
    { "memory events not supported", REASON_NO_LOAD_LATENCY },
    { "mem-loads", REASON_NO_LOAD_LATENCY },
    { "LLC-loads", REASON_NO_OFFCORE },
    { "No such device or address", REASON_NO_LOAD_LATENCY },
    { "No such device or address", REASON_NO_OFFCORE },
    { "No such device or address", REASON_NO_FRONTEND },
    { "topdown", REASON_NO_TOPDOWN },
    { "cycles:pp", REASON_NO_ADAPTIVE },
    { "instructions:ppp", REASON_NO_ADAPTIVE },
    { "<not supported>", REASON_NO_VPMU },
    { "has no samples", REASON_PEBS_SUPPRESSED },
};

/* So that "0x3f1" is not found at the start of an address. */
static bool has_words(const char *text, const char *words)
{
    for (const char *found = text; (found = strcasestr(found, words)); found++)
        if (!isalnum((unsigned char)found[strlen(words)]))
            return true;
    return false;
}

void phrase_find_reasons(const char *text, struct reasons *reasons)
{
    for (enum reason_code code = 0; code < REASON_COUNT; code++) {
        char bracketed[64];

        snprintf(bracketed, sizeof(bracketed), "[%s]", reason_definitions[code].id);
        if (strcasecmp(text, reason_definitions[code].id) == 0 || strcasestr(text, bracketed))
            reasons_add(reasons, code);
    }
    /* A message of our own says exactly what it means. */
    if (reasons->count)
        return;
    FOR_EACH(phrase, phrases)
        if (has_words(text, phrase->words))
            reasons_add(reasons, phrase->code);
}
