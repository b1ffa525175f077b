/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/buffer.h"
#include "policy/rules-memory.h"
#include "policy/rules.h"

void decision_set(struct decision *decision, enum capability capability, enum outcome outcome)
{
    static const int severity[OUTCOME_COUNT] = {
        [OUTCOME_OPTED_OUT] = 1,
        [OUTCOME_GRANTED] = 2,
        [OUTCOME_DEGRADED] = 3,
        [OUTCOME_REFUSED] = 4,
    };

    if (severity[outcome] > severity[decision->outcomes[capability]])
        decision->outcomes[capability] = outcome;
    if (severity[outcome] > severity[decision->outcome])
        decision->outcome = outcome;
}

static void refuse_all(struct decision *decision)
{
    decision->outcome = OUTCOME_REFUSED;
    FOR_EACH_CAPABILITY(capability)
        if (decision->requests.policy[capability] != REQUEST_NONE)
            decision_set(decision, capability, OUTCOME_REFUSED);
}

void decision_refuse(struct decision *decision, enum reason_code code, const char *detail)
{
    reasons_add_detail(&decision->reasons, code, "%s", detail ? detail : "");
    refuse_all(decision);
}

struct inputs decision_begin(const struct guest *guest, const struct verdict *verdict,
                             const struct policy *policy, struct decision *decision)
{
    const struct settings settings = policy_settings(policy, verdict->class, guest);

    *decision =
        (struct decision){ .requests = requests_named(&guest->requests) ? guest->requests
                                                                        : settings.requests };
    if (requests_named(&decision->requests) && verdict->source != SOURCE_LIVE)
        reasons_add_detail(&decision->warnings, REASON_NOT_LIVE, "a %s of %s",
                           source_names[verdict->source], verdict->cpu);
    return (struct inputs){ guest, verdict, policy, settings };
}

/* A guest is never held to a higher tier than it has asked for. */
void decision_check_lowest_tier(const struct inputs *inputs, struct decision *decision)
{
    enum tier lowest = inputs->settings.lowest_tier;

    decision->optional_would_fail =
        decision->tier < lowest && decision->tier < tier_of(requests_wanted(&decision->requests));
    if (!decision->optional_would_fail || decision->outcome != OUTCOME_DEGRADED)
        return;
    reasons_add_detail(&decision->reasons, REASON_BELOW_LOWEST_TIER, "%s is below %s",
                       tier_names[decision->tier], tier_names[lowest]);
    refuse_all(decision);
}

/* A reason is listed once, so it names them all. */
static void add_reason_for(struct reasons *reasons, enum reason_code code, capability_set set)
{
    AUTO_BUFFER names = { 0 };

    FOR_EACH_CAPABILITY(capability)
        if (capability_in(set, capability))
            buffer_printf(&names, "%s%s", names.size ? ", " : "", capability_names[capability]);
    if (set)
        reasons_add_detail(reasons, code, "%s", buffer_text(&names));
}

void decision_check_opt_outs(const struct inputs *inputs, const struct guest *result,
                             struct decision *decision)
{
    capability_set forbidden = 0, unmet = 0;

    FOR_EACH_CAPABILITY(capability) {
        if (!capability_in(requests_declined(&decision->requests), capability))
            continue;

        bool is_forbidden = decision->requests.policy[capability] == REQUEST_FORBID &&
                            result->kvm && host_has(inputs, capability);
        /* PEBS that is not wanted has a stricter check of its own. */
        bool is_unmet = capability != CAPABILITY_PEBS &&
                        guest_is_configured_for(result, capability) &&
                        (host_has(inputs, capability) ||
                         inputs->host->capability[capability].state == STATE_UNKNOWN);
        bool refused = (is_forbidden || is_unmet) && inputs->arrival != ARRIVAL_RESTORE;

        if (refused)
            *(is_forbidden ? &forbidden : &unmet) |= capability_bit(capability);
        decision_set(decision, capability, refused ? OUTCOME_REFUSED : OUTCOME_OPTED_OUT);
    }
    add_reason_for(&decision->reasons, REASON_FORBIDDEN, forbidden);
    add_reason_for(&decision->reasons, REASON_OPT_OUT_UNMET, unmet);
}

static void note_pebs(const struct inputs *inputs, const struct guest *result,
                      struct decision *decision)
{
    bool keeps_state = inputs->host->keeps_pmu_state && result->emulator != EMULATOR_OURS &&
                       !result->pebs_property;

    decision->movable = result->pebs_property && decision->saveable;
    decision->renewed_at_reset = keeps_state && result->renewed_at_reset;
    decision->runs_outdated_qemu =
        result->emulator == EMULATOR_OURS && inputs->host->emulator.outdated;
    if (decision->runs_outdated_qemu)
        reasons_add(&decision->warnings, REASON_QEMU_OUTDATED);
    if (result->memory_unknown)
        reasons_add(&decision->warnings, REASON_MEMORY_UNKNOWN);
    else
        decision->locked_bytes = lock_size(result);
    reasons_extend(&decision->warnings, &inputs->host->warnings);
    if (keeps_state && !result->renewed_at_reset)
        reasons_add(&decision->warnings, REASON_STATE_KEPT);
}

void decision_finish(const struct inputs *inputs, const struct guest *result,
                     struct decision *decision)
{
    if (decision->outcome == OUTCOME_REFUSED) {
        decision->tier = TIER_NONE;
        decision->plan = (struct plan){ 0 };
        return;
    }
    decision_note_jobs(inputs, result, decision);
    if (decision->tier >= TIER_LBR)
        decision->saveable =
            !guest_blocks_migration(result) || inputs->host->offers_invtsc == STATE_NO;
    if (decision->tier == TIER_PEBS)
        note_pebs(inputs, result, decision);
    if (decision->tier != TIER_NONE && result->perf_events)
        reasons_add(&decision->warnings, REASON_PERF_EVENTS);
    decision->leaks = decision->gets & inputs->host->leaks;
}

void decision_use_fixes(struct decision *decision, const struct platform_fix *fixes)
{
    for (; fixes->text; fixes++) {
        reasons_set_fix(&decision->reasons, fixes->reason, fixes->text);
        reasons_set_fix(&decision->warnings, fixes->reason, fixes->text);
        FOR_EACH(job, decision->job)
            if (job->state != STATE_YES && job->reason == fixes->reason)
                job->fix = fixes->text;
    }
}
