/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/text.h"
#include "host/machine.h"
#include "policy/rules.h"

static bool find_contradiction(const struct requests *requests, char *out, size_t size)
{
    FOR_EACH_CAPABILITY(wanted)
        FOR_EACH_CAPABILITY(declined)
            if (requests_contradict(requests, wanted, declined)) {
                text_format(out, size, "%s needs %s", capability_names[wanted],
                            capability_names[declined]);
                return true;
            }
    return false;
}

/* A request that cannot be met still brings as much of what it needs as can be had. */
static capability_set choose_capabilities(struct inputs *inputs, struct decision *decision)
{
    const struct requests *requests = &decision->requests;
    capability_set wanted = requests_wanted(requests), given = 0;

    inputs->with_pebs =
        capability_in(wanted, CAPABILITY_PEBS) && !has_obstacles(inputs, CAPABILITY_PEBS);
    FOR_EACH_CAPABILITY(capability) {
        enum request request = requests->policy[capability];
        struct reasons obstacles = { 0 };

        if (!capability_in(wanted, capability))
            continue;
        find_obstacles(inputs, capability, &obstacles);
        if (!obstacles.count)
            given |= capability_with_needs(capability);

        if (request == REQUEST_NONE)
            continue;
        reasons_extend(&decision->reasons, &obstacles);
        decision_set(decision, capability,
                     !obstacles.count                                          ? OUTCOME_GRANTED
                     : request == REQUEST_OPTIONAL || inputs->settings.degrade ? OUTCOME_DEGRADED
                                                                               : OUTCOME_REFUSED);
    }

    /* In place of PEBS, the policy can give LBR unasked. */
    if (capability_in(wanted, CAPABILITY_PEBS) && inputs->settings.lbr_in_place_of_pebs &&
        !host_may_offer_pebs(inputs) &&
        !capability_in(requests_declined(requests), CAPABILITY_LBR) &&
        !has_obstacles(inputs, CAPABILITY_LBR))
        given |= capability_with_needs(CAPABILITY_LBR);
    return given;
}

static void check_result(const struct inputs *inputs, const struct guest *result,
                         struct decision *decision)
{
    decision_check_opt_outs(inputs, result, decision);
    if (decision->outcome != OUTCOME_REFUSED)
        barred_refuse(inputs, result, decision);
    if (decision->outcome == OUTCOME_REFUSED)
        return;
    if (result->migratable_is_chosen && result->migratable != inputs->guest->migratable) {
        decision_refuse(decision, REASON_MIGRATABLE_CHOSEN, "off would bring PEBS along");
        decision->optional_would_fail = true;
        return;
    }
    if (!inputs->with_pebs && guest_is_configured_for(result, CAPABILITY_PEBS) &&
        host_may_offer_pebs(inputs))
        decision_refuse(decision, REASON_QEMU_OVERRIDE,
                        result->pebs_property   ? "-global pebs=on"
                        : *result->cpu_argument ? result->cpu_argument
                                                : result->override);
    else if (inputs->host->offers_pebs == STATE_YES && guest_sees_format_0(result))
        reasons_add(&decision->warnings, REASON_FORMAT_0);
}

static bool may_use_our_qemu(const struct inputs *inputs, const struct requests *requests)
{
    if (inputs->guest->emulator == EMULATOR_DEFAULT &&
        emulator_may_lack_machine(&inputs->host->emulator, inputs->guest->machine))
        return false;
    return inputs->guest->emulator != EMULATOR_OTHER && !inputs->settings.stock_qemu &&
           !capability_in(requests_declined(requests) | inputs->settings.denied,
                          CAPABILITY_PEBS_MIGRATABLE);
}

/* An outdated QEMU is run only for a user who names it. */
static bool has_usable_qemu(const struct inputs *inputs)
{
    const struct emulator *ours = &inputs->host->emulator;

    return ours->has_pebs == STATE_YES &&
           (!ours->outdated || inputs->guest->emulator == EMULATOR_OURS);
}

/* For ONE_BOOT, nothing but a requirement is a reason to keep the guest from running. */
static void decide(const struct guest *guest, const struct verdict *verdict,
                   const struct policy *policy, bool one_boot, struct decision *decision)
{
    struct inputs inputs = decision_begin(guest, verdict, policy, decision);
    char contradiction[64];

    if (!requests_named(&decision->requests))
        return;

    if (*guest->repeat)
        decision_refuse(decision, REASON_REPEATED, guest->repeat);
    else if (find_contradiction(&decision->requests, contradiction, sizeof(contradiction)))
        decision_refuse(decision, REASON_CONTRADICTION, contradiction);
    else if (policy->broken && !one_boot && requests_wanted(&decision->requests))
        decision_refuse(decision, REASON_POLICY_INVALID, policy->error.message);
    else if (guest->emulator == EMULATOR_OURS &&
             emulator_lacks_machine(&verdict->emulator, guest->machine))
        decision_refuse(decision, REASON_NO_MACHINE, guest->machine);
    if (decision->outcome == OUTCOME_REFUSED)
        return;

    bool may_use = may_use_our_qemu(&inputs, &decision->requests);
    inputs.by_property = may_use && has_usable_qemu(&inputs);

    capability_set given = choose_capabilities(&inputs, decision);
    decision->tier = tier_of(given);
    decision->plan = plan_changes(&inputs, given, requests_declined(&decision->requests));
    if (!one_boot)
        decision_check_lowest_tier(&inputs, decision);

    const struct guest result = guest_after(*guest, &decision->plan);
    check_result(&inputs, &result, decision);
    decision_finish(&inputs, &result, decision);
    decision->our_qemu_would_help = decision->tier == TIER_PEBS && may_use &&
                                    verdict->emulator.has_pebs == STATE_NO &&
                                    verdict->may_build_qemu;
    if (decision->tier == TIER_PEBS && guest->emulator == EMULATOR_DEFAULT &&
        verdict->emulator.has_pebs == STATE_YES)
        qemu_add_machine_reason(verdict->emulator.version, guest->machine, &decision->warnings);
}

void decide_define(const struct guest *guest, const struct verdict *verdict,
                   const struct policy *policy, struct decision *decision)
{
    decide(guest, verdict, policy, false, decision);
}

bool decide_fallback(const struct guest *request, const struct decision *as_stored,
                     const struct verdict *verdict, const struct policy *policy,
                     struct decision *decision)
{
    struct decision start;

    decide(request, verdict, policy, true, decision);
    if (decision->outcome == OUTCOME_REFUSED)
        return false;

    const struct guest result = guest_after(*request, &decision->plan);
    decide_forecast(&result, verdict, policy, ARRIVAL_BOOT, &start);
    if (start.outcome == OUTCOME_REFUSED)
        return false;
    return as_stored->outcome == OUTCOME_REFUSED ||
           (as_stored->runs_outdated_qemu && !start.runs_outdated_qemu && start.tier == TIER_PEBS);
}
