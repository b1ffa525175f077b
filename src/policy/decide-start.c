/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/rules.h"

/* The guest would get PEBS, or might: everything must hold, whatever was asked for. */
static void check_pebs_is_safe(struct inputs inputs, struct decision *decision)
{
    const struct answer *pebs = &inputs.host->capability[CAPABILITY_PEBS];
    struct reasons obstacles = { 0 };

    inputs.settings.require_lock = true;
    if (!capability_in(requests_wanted(&decision->requests), CAPABILITY_PEBS))
        reasons_add(&decision->reasons, REASON_UNWANTED);
    else if (inputs.policy->broken)
        decision_refuse(decision, REASON_POLICY_INVALID, inputs.policy->error.message);
    else
        find_obstacles(&inputs, CAPABILITY_PEBS, &obstacles);
    /* A PEBS without events is of no use, and does no harm. */
    FOR_EACH_REASON(obstacle, &obstacles)
        if (obstacle->code != REASON_FEW_EVENTS)
            reasons_add_copy(&decision->reasons, obstacle);

    if (pebs->state != STATE_NO && (!pebs->measured || inputs.host->source != SOURCE_LIVE))
        reasons_add(&decision->reasons, REASON_NOT_MEASURED);
    if (decision->reasons.count)
        decision_refuse(decision, decision->reasons.item[0].code, NULL);
}

static void check_pool(const struct inputs *inputs, struct decision *decision)
{
    const bool takes_pt = guest_may_see(inputs->guest, CAPABILITY_PT);
    const struct pool_key had = pool_key_for_guest(inputs->guest->pool, takes_pt);
    const struct pool_key has = pool_key_for_guest(inputs->host->pool, takes_pt);
    char difference[160];

    if (pool_keys_differ(&had, &has, difference))
        decision_refuse(decision, REASON_OTHER_POOL, difference);
}

static bool gets(const struct inputs *inputs, enum capability capability)
{
    return guest_is_configured_for(inputs->guest, capability) && host_has(inputs, capability);
}

/* No request can be degraded past these, since the guest would get LBR anyway, or not start. */
static void check_lbr_is_allowed(const struct inputs *inputs, struct decision *decision)
{
    bool asked = request_wants(decision->requests.policy[CAPABILITY_LBR]);

    if (cpu_has_other_lbr_format(inputs)) {
        reasons_extend(&decision->reasons, &inputs->host->capability[CAPABILITY_LBR].reasons);
        decision_refuse(decision, REASON_LBR_FORMAT, "define it again on this host");
    } else if (asked && inputs->policy->broken && gets(inputs, CAPABILITY_LBR)) {
        decision_refuse(decision, REASON_POLICY_INVALID, inputs->policy->error.message);
    }
}

static enum tier tier_as_configured(const struct inputs *inputs)
{
    if (inputs->with_pebs && host_has(inputs, CAPABILITY_PEBS))
        return TIER_PEBS;
    if (!gets(inputs, CAPABILITY_COUNTERS) || has_obstacles(inputs, CAPABILITY_COUNTERS))
        return TIER_NONE;
    return gets(inputs, CAPABILITY_LBR) ? TIER_LBR : TIER_COUNTERS;
}

/* Nothing unsafe can happen, so the only question is whether the request is met well enough. */
static void check_request(const struct inputs *inputs, enum capability capability,
                          struct decision *decision)
{
    struct reasons obstacles = { 0 };

    find_obstacles(inputs, capability, &obstacles);
    if (!obstacles.count && gets(inputs, capability)) {
        decision_set(decision, capability, OUTCOME_GRANTED);
        return;
    }

    if (inputs->policy->broken)
        reasons_add_detail(&decision->reasons, REASON_POLICY_INVALID, "%s",
                           inputs->policy->error.message);
    else if (!obstacles.count)
        reasons_add(&obstacles, REASON_NOT_CONFIGURED);
    reasons_extend(&decision->reasons, &obstacles);

    bool may_degrade = decision->requests.policy[capability] == REQUEST_OPTIONAL ||
                       inputs->settings.degrade || inputs->arrival == ARRIVAL_RESTORE;
    decision_set(decision, capability, may_degrade ? OUTCOME_DEGRADED : OUTCOME_REFUSED);
}

static void check_requests(const struct inputs *inputs, struct decision *decision)
{
    bool requirement_unmet = false;

    FOR_EACH_CAPABILITY(capability) {
        enum request request = decision->requests.policy[capability];

        if (!request_wants(request))
            continue;
        check_request(inputs, capability, decision);
        requirement_unmet |=
            request != REQUEST_OPTIONAL && decision->outcomes[capability] != OUTCOME_GRANTED;
    }
    if (requests_wanted(&decision->requests))
        decision->tier = tier_as_configured(inputs);
    if (requirement_unmet && inputs->arrival != ARRIVAL_RESTORE)
        decision_check_lowest_tier(inputs, decision);
    decision_check_opt_outs(inputs, inputs->guest, decision);
}

void decide_start(const struct guest *guest, const struct verdict *verdict,
                  const struct policy *policy, enum arrival arrival, struct decision *decision)
{
    struct inputs inputs = decision_begin(guest, verdict, policy, decision);
    bool configured = guest_is_configured_for(guest, CAPABILITY_PEBS);

    if (!requests_named(&guest->requests))
        return;

    inputs.arrival = arrival;
    inputs.starting = true;
    inputs.by_property = configured && guest->pebs_property;
    /* With the property, QEMU does not start without PEBS. */
    inputs.with_pebs = inputs.by_property || (configured && host_may_offer_pebs(&inputs));
    /* It may have had PEBS where it ran before, even if this host has none. */
    bool loses_state = !inputs.by_property && configured && guest->locked &&
                       capability_in(requests_wanted(&guest->requests), CAPABILITY_PEBS);

    if (arrival != ARRIVAL_BOOT && loses_state)
        decision_refuse(decision,
                        arrival == ARRIVAL_RESTORE ? REASON_RESTORED : REASON_LIVE_MIGRATION, NULL);
    else if (inputs.with_pebs)
        check_pebs_is_safe(inputs, decision);
    if (guest->emulator == EMULATOR_OURS && verdict->emulator.has_pebs == STATE_NO)
        decision_refuse(decision, REASON_NO_QEMU, NULL);
    if (inputs.by_property && arrival != ARRIVAL_BOOT)
        check_pool(&inputs, decision);
    if (decision->outcome != OUTCOME_REFUSED)
        check_lbr_is_allowed(&inputs, decision);
    if (decision->outcome != OUTCOME_REFUSED)
        check_requests(&inputs, decision);
    if (decision->outcome != OUTCOME_REFUSED)
        barred_refuse(&inputs, guest, decision);
    decision->optional_would_fail |= arrival != ARRIVAL_BOOT;
    decision_finish(&inputs, guest, decision);
}

void decide_forecast(const struct guest *guest, const struct verdict *verdict,
                     const struct policy *policy, enum arrival arrival, struct decision *decision)
{
    struct verdict then = *verdict;

    /* The hook will ask KVM on the host itself, even where we could not. */
    then.source = SOURCE_LIVE;
    then.capability[CAPABILITY_PEBS].measured = true;
    decide_start(guest, &then, policy, arrival, decision);
}

void decide_running(const struct guest *guest, const struct verdict *verdict,
                    const struct policy *policy, struct decision *decision)
{
    struct inputs inputs = decision_begin(guest, verdict, policy, decision);

    inputs.starting = true;
    inputs.by_property = guest->pebs_property;
    inputs.with_pebs =
        guest_is_configured_for(guest, CAPABILITY_PEBS) && host_may_offer_pebs(&inputs);
    decision_note_jobs(&inputs, guest, decision);
    if (requests_named(&guest->requests))
        barred_refuse(&inputs, guest, decision);
    FOR_EACH_REASON(reason, &decision->reasons)
        reasons_set_fix(&decision->reasons, reason->code,
                        "Run 'pebsprobe domains --fix', shut the guest down, and start it again.");
}
