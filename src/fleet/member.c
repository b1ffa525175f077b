/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fleet/member.h"

#include "base/text.h"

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
                      const struct verdict *verdict, const struct answer *goal)
{
    const struct emulator *ours = &verdict->emulator;

    text_copy(member->kernel, sizeof(member->kernel), verdict->kernel);
    if (ours->has_pebs == STATE_YES)
        text_copy(member->qemu, sizeof(member->qemu), *ours->version ? ours->version : "unknown");

    member->likeness = likeness_of(facts, verdict);
    member->class = (uint8_t)verdict->class;
    member->unsafe = verdict->unsafe;
    member->goal_state = (uint8_t)goal->state;
    member->measured = goal->measured;
    add_codes(&member->blockers, &goal->reasons);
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

const char *format_name(int format, char out[static 16])
{
    return format < 0 ? "unknown" : text_format(out, 16, "%d", format);
}
