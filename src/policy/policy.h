/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The administrator's choices. All zeros is the default policy. */

#include "base/error.h"
#include "guest/guest.h"
#include "host/traits.h"
#include "model/outcome.h"

enum setting {
    SETTING_DEGRADE,
    SETTING_LOWEST_TIER,
    SETTING_ALLOW_LEAKS,
    SETTING_REQUIRE_LOCK,
    SETTING_STOCK_QEMU,
    SETTING_REQUEST,
    SETTING_COUNT,
};

struct rule {
    int host_class;           /* -1 for any */
    char *domain, *flavor;    /* shell patterns, or NULL for any */
    int value[SETTING_COUNT]; /* -1 where the rule does not say */
    capability_set allowed, denied;
    capability_set features; /* what SETTING_REQUEST asks for */
    uint64_t lock_limit;     /* for all its running domains together; 0 for none */
    uint64_t locked;         /* by those that run now. Only a real start fills it in */
};

struct policy {
    struct rule *rules;
    size_t rule_count;
    char *capture; /* stands in for the live host at define, or NULL */

    int broken; /* 0 or a negative errno. Then there are no rules, and this is why: */
    struct error error;
};

struct settings {
    bool degrade, allow_leaks, require_lock, stock_qemu;
    enum tier lowest_tier;
    capability_set denied;
    bool lbr_in_place_of_pebs; /* a rule allows lbr in so many words */
    struct requests requests;  /* on behalf of a domain that has none */

    /* Of the matching rule that has the least room left. */
    uint64_t lock_limit, locked;
};

void policy_clear(struct policy *policy);

/* Returns CODE. */
int policy_mark_broken(struct policy *policy, int code, const struct error *error);

/* Applies the matching rules in order, so that the last to name a setting wins. */
struct settings policy_settings(const struct policy *policy, enum host_class class,
                                const struct guest *guest);

/* Whether a rule may ask for anything on behalf of the domain NAME. */
bool policy_asks_by_name(const struct policy *policy, const char *name);

bool policy_has_lock_limit(const struct policy *policy);

/* Counts a running GUEST's locked BYTES against each rule that matches it. */
void policy_count_lock(struct policy *policy, enum host_class class, const struct guest *guest,
                       uint64_t bytes);
