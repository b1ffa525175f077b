/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fleet/member.h"

#include "base/stamp.h"
#include "base/text.h"
#include "host/machine.h"

_Static_assert(REASON_COUNT < NO_REASON, "reasons are kept in bytes");

bool reason_codes_contain(const struct reason_codes *codes, uint8_t code)
{
    return memchr(codes->code, code, codes->count) != NULL;
}

static void add_codes(struct reason_codes *codes, const struct reasons *reasons)
{
    FOR_EACH_REASON(reason, reasons)
        if (!reason_codes_contain(codes, (uint8_t)reason->code))
            codes->code[codes->count++] = (uint8_t)reason->code;
}

static uint8_t first_of(const struct reasons *reasons)
{
    return reasons->count ? (uint8_t)reasons->item[0].code : NO_REASON;
}

void member_summarize(struct member *member, const struct facts *facts,
                      const struct verdict *verdict)
{
    const struct fact *offer = &facts->item[FACT_KVM_PERF_CAPABILITIES];
    const struct answer *pebs = &verdict->capability[CAPABILITY_PEBS];
    const struct emulator *ours = &verdict->emulator;

    text_copy(member->kernel, sizeof(member->kernel), verdict->kernel);
    if (ours->has_pebs == STATE_YES)
        text_copy(member->qemu, sizeof(member->qemu), *ours->version ? ours->version : "unknown");

    member->likeness = (struct likeness){
        .key = verdict->pool,
        .nested = facts_leaf_bit(facts, FACT_CPUID_1, ECX, CPUID_1_ECX_HYPERVISOR) == STATE_YES,
        .pebs_format = offer->read ? (int)PERF_CAP_PEBS_FORMAT(offer->number) : -1,
        .lbr_format = offer->read ? (int)PERF_CAP_LBR_FORMAT(offer->number) : -1,
        .qemu = *member->qemu ? qemu_release(member->qemu) ?: QEMU_UNREAD : 0,
    };
    memcpy(member->likeness.cpu, verdict->cpu, sizeof(member->likeness.cpu));

    member->class = (uint8_t)verdict->class;
    member->unsafe = verdict->unsafe;
    member->measured = pebs->measured;
    add_codes(&member->blockers, &pebs->reasons);
    add_codes(&member->warnings, &verdict->warnings);
    FOR_EACH_CAPABILITY(capability) {
        const struct answer *answer = &verdict->capability[capability];

        member->state[capability] = (uint8_t)answer->state;
        member->first_reason[capability] = first_of(&answer->reasons);
        add_codes(&member->reasons, &answer->reasons);
    }
}

void member_place(struct member *member, const struct candidate *candidate,
                  const struct verdict *verdict, const struct policy *policy)
{
    struct decision decision;

    member->takes_domain = (uint8_t)candidate_place(candidate, verdict, policy, &decision);
    member->outcome = (uint8_t)decision.outcome;
    member->tier = (uint8_t)decision.tier;
    member->domain_reason = first_of(&decision.reasons);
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

const char *format_name(int format, char out[static 16])
{
    return format < 0 ? "unknown" : text_format(out, 16, "%d", format);
}
