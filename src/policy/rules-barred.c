/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a guest must not get, asked for or not: what the policy denies, and what KVM would leak. */
#include "policy/rules.h"

#define SWITCHES (1U << CAPABILITY_COUNTERS | 1U << CAPABILITY_LBR | 1U << CAPABILITY_PT)

static void add_denial(const struct inputs *inputs, enum capability capability,
                       struct reasons *reasons)
{
    if (inputs->policy->broken)
        reasons_add_detail(reasons, REASON_POLICY_INVALID, "%s", inputs->policy->error.message);
    else if (capability == CAPABILITY_PEBS)
        reasons_add(reasons, REASON_POLICY_DENIES);
    else if (capability == CAPABILITY_LBR)
        reasons_add(reasons, REASON_POLICY_DENIES_LBR);
    else
        reasons_add_detail(reasons, REASON_POLICY_DENIES_OTHER, "%s", capability_names[capability]);
}

/* A policy that cannot be read may deny anything. Plain counters are left to the guest. */
static capability_set denied(const struct inputs *inputs)
{
    return inputs->policy->broken ? ~capability_bit(CAPABILITY_COUNTERS) : inputs->settings.denied;
}

/* No setting keeps it from a guest that has PEBS. */
static bool comes_with_pebs(const struct inputs *inputs, enum capability capability)
{
    return capability != CAPABILITY_PEBS_MIGRATABLE && host_has(inputs, capability) &&
           capability_in(capability_with_needs(capability), CAPABILITY_PEBS);
}

void barred_find_denials(const struct inputs *inputs, enum capability capability,
                         struct reasons *obstacles)
{
    capability_set needs = capability_with_needs(capability);

    FOR_EACH_CAPABILITY(each)
        if (capability_in(denied(inputs), each) &&
            (capability_in(needs, each) ||
             (capability_in(needs, CAPABILITY_PEBS) && comes_with_pebs(inputs, each))))
            add_denial(inputs, each, obstacles);
}

capability_set barred_but_given(const struct inputs *inputs, const struct guest *guest)
{
    capability_set leaks = inputs->host->leaks, given = 0;
    capability_set barred = inputs->settings.denied | (inputs->settings.allow_leaks ? 0 : leaks);

    FOR_EACH_CAPABILITY(each)
        if (guest_may_see(guest, each) &&
            (capability_in(leaks, each) || inputs->host->capability[each].state != STATE_NO))
            given |= capability_bit(each);
    return given & barred & SWITCHES;
}

static const char *how_to_hide(const struct inputs *inputs, enum capability capability)
{
    if (inputs->starting && inputs->arrival != ARRIVAL_BOOT)
        return "Let it in with leaks='allow' in the policy, if you trust it; or boot it afresh.";
    if (inputs->starting)
        return "Define it again, as 'pebsprobe domains --fix' does.";
    return capability == CAPABILITY_LBR
               ? "Remove lbr-fmt from the guest's arguments."
               : "Turn the CPU feature intel-pt off where the guest's CPU is set.";
}

void barred_refuse(const struct inputs *inputs, const struct guest *guest,
                   struct decision *decision)
{
    capability_set unwanted = barred_but_given(inputs, guest);

    FOR_EACH_CAPABILITY(each) {
        enum reason_code leak = each == CAPABILITY_LBR ? REASON_LBR_LEAK : REASON_PT_BROKEN;

        if (!capability_in(unwanted, each))
            continue;
        if (capability_in(inputs->settings.denied, each)) {
            add_denial(inputs, each, &decision->reasons);
            decision_refuse(decision, decision->reasons.item[0].code, NULL);
        } else {
            decision_refuse(decision, leak, NULL);
            reasons_set_fix(&decision->reasons, leak, how_to_hide(inputs, each));
        }
        decision->optional_would_fail = true;
    }
}
