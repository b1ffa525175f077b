/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/policy.h"

#include "base/pattern.h"

void policy_clear(struct policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        free(policy->rules[i].domain);
        free(policy->rules[i].flavor);
    }
    free(policy->rules);
    free(policy->capture);
    *policy = (struct policy){ 0 };
}

int policy_mark_broken(struct policy *policy, int code, const struct error *error)
{
    policy_clear(policy);
    policy->error = *error;
    return policy->broken = code;
}

/* A pattern that cannot be tried must not let a guest past a denial or a limit. */
static bool name_matches(const struct rule *rule, const char *pattern, const char *name)
{
    int r = pattern_matches(pattern, name);

    return r < 0 ? rule->denied || rule->lock_limit : r;
}

static bool rule_matches(const struct rule *rule, enum host_class class, const struct guest *guest)
{
    return (rule->host_class < 0 || rule->host_class == (int)class) &&
           (!rule->domain || name_matches(rule, rule->domain, guest->name)) &&
           (!rule->flavor || (*guest->flavor && name_matches(rule, rule->flavor, guest->flavor)));
}

static uint64_t room_under(const struct rule *rule)
{
    return rule->lock_limit > rule->locked ? rule->lock_limit - rule->locked : 0;
}

struct settings policy_settings(const struct policy *policy, enum host_class class,
                                const struct guest *guest)
{
    static const enum request requests[] = { REQUEST_NONE, REQUEST_REQUIRE, REQUEST_OPTIONAL };
    int value[SETTING_COUNT] = { 0 };
    capability_set allowed = 0, denied = 0;
    struct requests implied = { 0 };
    struct rule tightest = { 0 };

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];

        if (!rule_matches(rule, class, guest))
            continue;
        for (size_t setting = 0; setting < SETTING_COUNT; setting++)
            if (rule->value[setting] >= 0)
                value[setting] = rule->value[setting];
        allowed = (allowed & ~rule->denied) | rule->allowed;
        denied = (denied & ~rule->allowed) | rule->denied;
        if (rule->lock_limit && (!tightest.lock_limit || room_under(rule) < room_under(&tightest)))
            tightest = *rule;
        FOR_EACH_CAPABILITY_IN(capability, rule->features)
            if (rule->value[SETTING_REQUEST] >= 0)
                implied.policy[capability] = requests[rule->value[SETTING_REQUEST]];
    }
    return (struct settings){
        .degrade = value[SETTING_DEGRADE],
        .lowest_tier = (enum tier)value[SETTING_LOWEST_TIER],
        .denied = denied,
        .lbr_in_place_of_pebs = capability_in(allowed, CAPABILITY_LBR),
        .allow_leaks = value[SETTING_ALLOW_LEAKS],
        .require_lock = value[SETTING_REQUIRE_LOCK],
        .stock_qemu = value[SETTING_STOCK_QEMU],
        .requests = implied,
        .lock_limit = tightest.lock_limit,
        .locked = tightest.locked,
    };
}

bool policy_asks_by_name(const struct policy *policy, const char *name)
{
    for (size_t i = 0; *name && i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];

        if (rule->value[SETTING_REQUEST] > 0 && rule->domain &&
            name_matches(rule, rule->domain, name))
            return true;
    }
    return false;
}

bool policy_has_lock_limit(const struct policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].lock_limit)
            return true;
    return false;
}

void policy_count_lock(struct policy *policy, enum host_class class, const struct guest *guest,
                       uint64_t bytes)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        struct rule *rule = &policy->rules[i];

        if (rule->lock_limit && rule_matches(rule, class, guest))
            rule->locked = add_saturated(rule->locked, bytes);
    }
}
