/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/policy.h"

#include <fnmatch.h>

const char *const tier_names[TIER_COUNT] = { "none", "counters", "lbr", "pebs" };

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

static bool rule_matches(const struct rule *rule, enum host_class class, const struct guest *guest)
{
    return (rule->host_class < 0 || rule->host_class == (int)class) &&
           (!rule->domain || fnmatch(rule->domain, guest->name, 0) == 0) &&
           (!rule->flavor || (*guest->flavor && fnmatch(rule->flavor, guest->flavor, 0) == 0));
}

struct settings policy_settings(const struct policy *policy, enum host_class class,
                                const struct guest *guest)
{
    static const enum request requests[] = { REQUEST_NONE, REQUEST_REQUIRE, REQUEST_OPTIONAL };
    int value[SETTING_COUNT] = { 0 };

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];

        if (!rule_matches(rule, class, guest))
            continue;
        for (size_t setting = 0; setting < SETTING_COUNT; setting++)
            if (rule->value[setting] >= 0)
                value[setting] = rule->value[setting];
    }
    return (struct settings){
        .deny_pebs = value[SETTING_DENY_PEBS],
        .degrade = value[SETTING_DEGRADE],
        .lowest_tier = (enum tier)value[SETTING_LOWEST_TIER],
        .allow_lbr = value[SETTING_ALLOW_LBR],
        .allow_saving = value[SETTING_ALLOW_SAVING],
        .require_lock = value[SETTING_REQUIRE_LOCK],
        .request = requests[value[SETTING_REQUEST]],
    };
}
