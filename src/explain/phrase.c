/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "explain/phrase.h"

#include <ctype.h>
#include <stdio.h>

#define CAUSES_MAX 20
#define PHRASE(text, ...)                                                                         \
    {                                                                                             \
        .words = (text), .causes = { __VA_ARGS__ }, .count = ARRAY_SIZE(((int[]){ __VA_ARGS__ })) \
    }

/*
 * The more particular phrases come first, each with every reason that can be behind it. The wording
 * is that of libvirt 9.0, QEMU 7.2 and 10.0, Linux 6.12, perf 6.1 and 6.12, and rr 5.9.
 */
static const struct phrase {
    const char *words;
    size_t count;
    enum reason_code causes[CAUSES_MAX];
} phrases[] = {
    /* libvirt */
    PHRASE("unknown CPU feature: pebs", REASON_UNTRANSLATED),
    PHRASE("unknown CPU feature pebs", REASON_UNTRANSLATED),
    PHRASE("unknown CPU feature: lbr", REASON_UNTRANSLATED),
    PHRASE("cannot limit locked memory", REASON_LOCK_EXCEEDS_LIMIT),
    PHRASE("does not support machine type", REASON_NO_MACHINE),

    /* QEMU */
    PHRASE("x86_64-cpu.pebs", REASON_NO_QEMU),
    PHRASE("kvm_get_vcpu failed", REASON_MEDIATED_WATCHDOG, REASON_MEDIATED_BUSY),
    PHRASE("Failed to enable mediated vPMU", REASON_MEDIATED_WATCHDOG, REASON_MEDIATED_BUSY),
    PHRASE("invtsc", REASON_CANNOT_SAVE),
    PHRASE("non-migratable CPU device", REASON_CANNOT_SAVE),
    PHRASE("PEBS does not fit here", REASON_OTHER_POOL),
    PHRASE("LBR is unsupported without pmu=on", REASON_PMU_OFF),
    PHRASE("lbr-fmt", REASON_LBR_FORMAT),
    PHRASE("failed to set MSR 0x345", REASON_FEATURE_OFF, REASON_LBR_FORMAT),
    PHRASE("Incompatible with mlock", REASON_VIRTIO_MEM),
    PHRASE("mlockall", REASON_LOCK_EXCEEDS_LIMIT, REASON_LOCK_EXCEEDS_REST,
           REASON_LOCK_EXCEEDS_HOST),
    PHRASE("locking memory failed", REASON_LOCK_EXCEEDS_LIMIT, REASON_LOCK_EXCEEDS_REST,
           REASON_LOCK_EXCEEDS_HOST),
    PHRASE("unsupported machine type", REASON_NO_MACHINE),
    PHRASE("Intel PT need CPUID leaf", REASON_QEMU_OVERRIDE),
    /* The features of which it says that the host, or TCG, does not support them */
    PHRASE("EDX.ds", REASON_KVM_NO_PEBS, REASON_NOT_KVM),
    PHRASE("ECX.dtes64", REASON_KVM_NO_PEBS, REASON_NOT_KVM),
    PHRASE("ECX.pdcm", REASON_PMU_DISABLED, REASON_NOT_KVM),
    PHRASE("EBX.intel-pt", REASON_KVM_NO_PT, REASON_NOT_KVM),
    PHRASE("EDX.arch-lbr", REASON_ARCH_LBR, REASON_NOT_KVM),

    /* The kernel of a guest, or of its host */
    PHRASE("PEBS fmt0", REASON_FORMAT_0),
    PHRASE("no PEBS fmt", REASON_KERNEL_UNAWARE),
    PHRASE("generic architected perfmon", REASON_KERNEL_UNAWARE),
    PHRASE("0x3f1", REASON_NO_ADAPTIVE),
    PHRASE("0x3f2", REASON_NO_ADAPTIVE),
    PHRASE("0x3f6", REASON_NO_LOAD_LATENCY),
    PHRASE("0x3f7", REASON_NO_FRONTEND),
    PHRASE("0x1a6", REASON_NO_OFFCORE),
    PHRASE("0x1a7", REASON_NO_OFFCORE),
    PHRASE("0x329", REASON_NO_TOPDOWN),
    PHRASE("0x1d9", REASON_LBR_HIDDEN),
    PHRASE("no PMU driver", REASON_NO_VPMU),
    PHRASE("software events only", REASON_NO_VPMU),
    PHRASE("Failed to access perfctr msr", REASON_NO_VPMU),
    PHRASE("NMI watchdog permanently disabled", REASON_NO_VPMU),
    PHRASE("consumes one hw-PMU counter", REASON_NMI_WATCHDOG),
    PHRASE("ToPA ERROR", REASON_LOSS_PT),

    /* rr */
    PHRASE("Permission denied to use 'perf_event_open'", REASON_PERF_DENIED),
    PHRASE("Unable to open performance counter", REASON_NO_VPMU),
    PHRASE("branch events, expected at least", REASON_NO_VPMU, REASON_LOSS_NOT_SCHEDULED),
    PHRASE("counter seems to not be working", REASON_NO_VPMU, REASON_LOSS_NOT_SCHEDULED),
    PHRASE("Intel CPU type", REASON_CPU_MODEL),

    /* perf */
    PHRASE("observability operations", REASON_PERF_DENIED),
    PHRASE("perf_event_paranoid", REASON_PERF_DENIED),
    PHRASE("No permission to enable", REASON_PERF_DENIED),
    PHRASE("Cannot find PMU `cpu'", REASON_NO_VPMU),
    PHRASE("on a PMU of 'cpu'", REASON_NO_VPMU),
    PHRASE("branch stack sampling", REASON_LBR_HIDDEN),
    PHRASE("aux_output", REASON_KVM_NO_PEBS_VIA_PT),
    PHRASE("intel_pt", REASON_KVM_NO_PT),
    PHRASE("request may not be supported", REASON_PEBS_HIDDEN, REASON_NO_ADAPTIVE),
    /* Older releases say this for -b and -j too. */
    PHRASE("sampling/overflow-interrupts", REASON_PEBS_HIDDEN, REASON_NO_ADAPTIVE, REASON_NO_VPMU,
           REASON_LBR_HIDDEN),
    PHRASE("memory events not supported", REASON_NO_LOAD_LATENCY),
    PHRASE("no PMU supports the memory events", REASON_NO_LOAD_LATENCY),
    PHRASE("mem-loads", REASON_NO_LOAD_LATENCY),
    PHRASE("perf mem", REASON_NO_LOAD_LATENCY),
    PHRASE("perf c2c", REASON_NO_LOAD_LATENCY),
    PHRASE("LLC-loads", REASON_NO_OFFCORE),
    PHRASE("No such device or address", REASON_NO_LOAD_LATENCY, REASON_NO_OFFCORE,
           REASON_NO_FRONTEND),
    PHRASE("topdown", REASON_NO_TOPDOWN),
    PHRASE("cycles:pp", REASON_NO_ADAPTIVE),
    PHRASE("instructions:ppp", REASON_NO_ADAPTIVE),
    PHRASE("<not supported>", REASON_NO_VPMU),
    PHRASE("event is not supported", REASON_NO_VPMU),
    PHRASE("Try disabling the NMI watchdog", REASON_NMI_WATCHDOG),
    PHRASE("<not counted>", REASON_NMI_WATCHDOG, REASON_LOSS_NOT_SCHEDULED, REASON_NO_VPMU),
    PHRASE("no samples", REASON_PEBS_SUPPRESSED, REASON_NO_ADAPTIVE, REASON_FORMAT_0,
           REASON_STALE_STATE, REASON_LOSS_HOST_IN_USE, REASON_LOSS_NOT_SCHEDULED,
           REASON_LOSS_CROSS_MAPPED, REASON_NMI_WATCHDOG, REASON_PEBS_OUTPUT_KEPT, REASON_NO_VPMU,
           REASON_LOSS_NESTED, REASON_LOSS_CREATE_FAILED, REASON_LOSS_FILTERED,
           REASON_LOSS_MIXED_FORMATS, REASON_LOSS_WITHOUT_LBR, REASON_LOSS_RECORD_LATE,
           REASON_SHORT_PERIOD),
};

/* An MSR's number is neither the start of an address, nor a part of "function+0x3f1/0x400". */
static bool is_whole(const char *text, const char *found, size_t size)
{
    if (!isdigit((unsigned char)*found))
        return !isalpha((unsigned char)found[size]);
    return !isalnum((unsigned char)found[size]) && (found == text || !strchr("+/", found[-1]));
}

static bool has_words(const char *text, const char *words)
{
    for (const char *found = text; (found = strcasestr(found, words)); found++)
        if (is_whole(text, found, strlen(words)))
            return true;
    return false;
}

void phrase_find_ids(const char *text, struct reasons *reasons)
{
    for (enum reason_code code = 0; code < REASON_COUNT; code++) {
        char bracketed[64];

        snprintf(bracketed, sizeof(bracketed), "[%s]", reason_definitions[code].id);
        if (strcasecmp(text, reason_definitions[code].id) == 0 || strcasestr(text, bracketed))
            reasons_add(reasons, code);
    }
}

void phrase_find_causes(const char *text, struct reasons *reasons)
{
    FOR_EACH(phrase, phrases)
        for (size_t i = 0; i < phrase->count && has_words(text, phrase->words); i++)
            reasons_add(reasons, phrase->causes[i]);
}
