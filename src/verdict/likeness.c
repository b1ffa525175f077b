/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verdict/likeness.h"

#include "base/stamp.h"
#include "base/text.h"
#include "host/machine.h"

struct likeness likeness_of(const struct facts *facts, const struct verdict *verdict)
{
    const struct fact *offer = &facts->item[FACT_KVM_PERF_CAPABILITIES];
    const struct emulator *ours = &verdict->emulator;
    struct likeness likeness = {
        .key = verdict->pool,
        .nested = facts_leaf_bit(facts, FACT_CPUID_1, ECX, CPUID_1_ECX_HYPERVISOR) == STATE_YES,
        .pebs_format = offer->read ? (int)PERF_CAP_PEBS_FORMAT(offer->number) : -1,
        .lbr_format = offer->read ? (int)PERF_CAP_LBR_FORMAT(offer->number) : -1,
        .qemu = ours->has_pebs == STATE_YES ? qemu_release(ours->version) ?: QEMU_UNREAD : 0,
    };

    memcpy(likeness.cpu, verdict->cpu, sizeof(likeness.cpu));
    return likeness;
}

const char *pool_id(const struct likeness *likeness, char out[static 16])
{
    const int rest[] = { likeness->nested, likeness->pebs_format, likeness->lbr_format,
                         (int)likeness->qemu };
    uint64_t stamp = stamp_bytes(STAMP_START, likeness->cpu, strlen(likeness->cpu));

    stamp = stamp_bytes(stamp, likeness->key.value, sizeof(likeness->key.value));
    stamp = stamp_bytes(stamp, rest, sizeof(rest));
    /* The letter keeps a spreadsheet from taking it for a number. */
    return text_format(out, 16, "p%08x", (uint32_t)(stamp ^ stamp >> 32));
}
