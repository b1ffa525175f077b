/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A host, boiled down to what a comparison needs. */

#include "fleet/placement.h"
#include "verdict/likeness.h"

#define NO_REASON UINT8_MAX

/* Reasons in their order, without the particulars. */
struct reason_codes {
    uint8_t count, code[REASON_COUNT];
};

struct member {
    char *name, *path;
    char *place; /* the path within the folder that was given */
    char kernel[80], qemu[64];
    struct likeness likeness;
    unsigned pool; /* from 1, once pools have been formed */

    uint8_t class, unsafe;
    uint8_t state[CAPABILITY_COUNT], first_reason[CAPABILITY_COUNT];
    struct reason_codes reasons; /* of any capability */
    struct reason_codes warnings;

    /* For the job or the capability that was asked about. */
    uint8_t goal_state, measured;
    struct reason_codes blockers;

    /* For the domain, if one is being placed. */
    uint8_t takes_domain, outcome, tier, domain_reason;
};

/* These leave the names alone. */
void member_summarize(struct member *member, const struct facts *facts,
                      const struct verdict *verdict, const struct answer *goal);
void member_place(struct member *member, const struct candidate *candidate,
                  const struct verdict *verdict, const struct policy *policy);

static inline const char *member_basis(const struct member *member)
{
    return member->measured ? "measured" : "predicted";
}

bool reason_codes_contain(const struct reason_codes *codes, uint8_t code);

static inline const char *reason_name(uint8_t code)
{
    return code == NO_REASON ? NULL : reason_definitions[code].id;
}

static inline uint8_t member_blocker(const struct member *member)
{
    return member->blockers.count ? member->blockers.code[0] : NO_REASON;
}

/* The macro's result lives until the end of the block. */
const char *format_name(int format, char out[static 16]);
#define FORMAT_NAME(format) format_name(format, (char[16]){ 0 })
