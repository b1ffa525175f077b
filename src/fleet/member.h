/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A host, boiled down to what a comparison needs. */

#include "fleet/placement.h"

#define NO_REASON UINT8_MAX
#define QEMU_UNREAD 1 /* in place of a release */

/* Reasons in their order, without the particulars. */
struct reason_codes {
    uint8_t count, code[REASON_COUNT];
};

/* The hosts of a pool are alike in all of this. */
struct likeness {
    char cpu[64];
    struct pool_key key;
    bool nested;
    int pebs_format, lbr_format; /* as a guest would get them; -1 if not known */
    unsigned qemu;               /* the release of ours, which sets the machine types; 0 if none */
};

struct member {
    char *name, *path;
    char *place; /* the path within the folder that was given */
    char kernel[80], qemu[64];
    struct likeness likeness;
    unsigned pool; /* from 1, once pools have been formed */

    uint8_t class, unsafe, measured;
    uint8_t state[CAPABILITY_COUNT], first_reason[CAPABILITY_COUNT];
    struct reason_codes blockers; /* of pebs */
    struct reason_codes reasons;  /* of any capability */
    struct reason_codes warnings;

    /* For the domain, if one is being placed. */
    uint8_t takes_domain, outcome, tier, domain_reason;
};

/* These leave the names alone. */
void member_summarize(struct member *member, const struct facts *facts,
                      const struct verdict *verdict);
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

/* A name for the pool that depends on no other host. These live until the end of the block. */
const char *pool_id(const struct likeness *likeness, char out[static 16]);
#define POOL_ID(likeness) pool_id(likeness, (char[16]){ 0 })

const char *format_name(int format, char out[static 16]);
#define FORMAT_NAME(format) format_name(format, (char[16]){ 0 })
