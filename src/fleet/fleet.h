/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Many hosts, each boiled down to what a comparison needs. */

#include "base/error.h"
#include "policy/decision.h"

struct member {
    char *name, *path;
    char cpu[64], kernel[80];
    struct pool_key key;
    bool nested;
    int pebs_format, lbr_format; /* as a guest would get them; -1 if not known */
    unsigned pool;               /* from 1, once pools have been formed */

    uint8_t class, unsafe, measured;
    uint8_t state[CAPABILITY_COUNT], first_reason[CAPABILITY_COUNT];
    uint8_t blocker_count, blockers[REASON_COUNT]; /* of pebs */

    /* For the domain, if one is being placed. */
    uint8_t outcome, tier, domain_reason;
};

#define NO_REASON UINT8_MAX

struct problem {
    char *path, *message;
};

struct fleet {
    struct member *members;
    size_t member_count;
    struct problem *problems;
    size_t problem_count;
};

struct fleet_options {
    const char *kernel;        /* for the dumps among the files, or NULL */
    const struct guest *guest; /* a domain to place, or with its pool known to move; or NULL */
    const struct policy *policy;
    void (*progress)(size_t files);
};

/*
 * Adds the file PATH, or the files under the directory. What cannot be read becomes a problem, so
 * it fails only for lack of memory.
 */
int fleet_load(struct fleet *fleet, const char *path, const struct fleet_options *options);
void fleet_clear(struct fleet *fleet);
