/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/decision.h"

#include <inttypes.h>

#include "base/text.h"
#include "policy/rules-memory.h"

const char *const outcome_names[OUTCOME_COUNT] = { "not-requested", "granted", "degraded",
                                                   "opted-out", "refused" };

struct inputs {
    const struct guest *guest;
    const struct verdict *host;
    struct settings settings;
    enum arrival arrival;
};

static bool host_has(const struct inputs *now, enum capability capability)
{
    return now->host->capability[capability].state == STATE_YES;
}

static bool may_offer_pebs(const struct inputs *now)
{
    return now->host->offers_pebs != STATE_NO;
}

/* Why invtsc will not block saving, or NULL. See kvm_arch_init_vcpu() in QEMU. */
static const char *why_saveable(const struct inputs *now)
{
    if (now->guest->invtsc == STATE_NO)
        return "invtsc is disabled";
    if (now->guest->fixed_tsc)
        return "the TSC frequency is fixed";
    return now->host->offers_invtsc == STATE_NO ? "KVM does not offer invtsc here" : NULL;
}

static void find_pmu_conflicts(const struct guest *guest, struct reasons *conflicts)
{
    if (!guest->kvm)
        reasons_add(conflicts, REASON_NOT_KVM);
    if (guest->confidential)
        reasons_add(conflicts, REASON_CONFIDENTIAL);
    if (guest->pmu == STATE_NO)
        reasons_add(conflicts, REASON_PMU_OFF);
    if (*guest->pmu_obstacle)
        reasons_add_detail(conflicts, REASON_PMU_ARGUMENT, "%s", guest->pmu_obstacle);
}

/* What stands in the way of the host's CPU with migratable=off. */
static void find_cpu_conflicts(const struct inputs *now, struct reasons *conflicts)
{
    const struct guest *guest = now->guest;
    const char *disabled = guest->ds == STATE_NO       ? "ds"
                           : guest->dtes64 == STATE_NO ? "dtes64"
                           : guest->pdcm == STATE_NO   ? "pdcm"
                                                       : NULL;

    find_pmu_conflicts(guest, conflicts);
    if (disabled)
        reasons_add_detail(conflicts, REASON_FEATURE_OFF, "%s", disabled);
    if (guest->other_identity)
        reasons_add_detail(conflicts, REASON_CPU_MODEL, "it sets a vendor or model number");
    if (guest->cpu == CPU_NAMED && !cpu_model_matches_name(now->host->model, guest->model))
        reasons_add_detail(conflicts, REASON_CPU_MODEL, "%s on %s", guest->model, now->host->cpu);
    if (guest->lbr_format && now->host->lbr_format >= 0 &&
        guest->lbr_format != (uint64_t)now->host->lbr_format)
        reasons_add_detail(conflicts, REASON_LBR_FORMAT, "lbr-fmt=%" PRIu64 ", and KVM has %d",
                           guest->lbr_format, now->host->lbr_format);
    if (*guest->override)
        reasons_add_detail(conflicts, REASON_QEMU_OVERRIDE, "%s", guest->override);
    if (*guest->cpu_argument && (guest->cpu != CPU_PASSTHROUGH || guest->migratable != STATE_NO))
        reasons_add_detail(conflicts, REASON_QEMU_OVERRIDE, "%s is not host with migratable=off",
                           guest->cpu_argument);
}

static void find_pebs_obstacles(const struct inputs *now, struct reasons *obstacles)
{
    const char *saveable = why_saveable(now);

    reasons_extend(obstacles, &now->host->capability[CAPABILITY_PEBS].reasons);
    if (now->settings.deny_pebs)
        reasons_add(obstacles, REASON_POLICY_DENIES);
    find_cpu_conflicts(now, obstacles);
    lock_find_conflicts(now->guest, now->host, now->settings.require_lock, obstacles);
    if (now->arrival != ARRIVAL_RESTORE) /* it has run within this limit before */
        lock_check_hard_limit(now->guest, obstacles);
    if (saveable && !now->settings.allow_saving && host_has(now, CAPABILITY_PEBS))
        reasons_add_detail(obstacles, REASON_SAVEABLE, "%s", saveable);
}

static enum tier best_lower_tier(const struct inputs *now)
{
    struct reasons conflicts = { 0 };

    find_pmu_conflicts(now->guest, &conflicts);
    if (conflicts.count || !host_has(now, CAPABILITY_COUNTERS))
        return TIER_NONE;

    /* We do not change the argument, and QEMU's named models have no PMU by default. */
    if (*now->guest->cpu_argument && now->guest->cpu != CPU_PASSTHROUGH &&
        now->guest->pmu != STATE_YES)
        return TIER_NONE;

    /* LBR takes migratable=off, which would bring PEBS along if KVM offered any. */
    find_cpu_conflicts(now, &conflicts);
    if (now->settings.allow_lbr && host_has(now, CAPABILITY_LBR) && !may_offer_pebs(now) &&
        !conflicts.count)
        return TIER_LBR;
    return TIER_COUNTERS;
}

static struct plan plan_tier(const struct inputs *now, enum tier tier)
{
    const struct guest *guest = now->guest;
    struct plan plan = { .enable_pmu = tier != TIER_NONE && guest->pmu != STATE_YES };

    if (*guest->cpu_argument)
        return (struct plan){ .lock = tier == TIER_PEBS && !guest->locked };
    if (tier >= TIER_LBR) {
        plan.passthrough = guest->cpu != CPU_PASSTHROUGH;
        plan.migratable = STATE_NO;
        plan.lock = tier == TIER_PEBS && !guest->locked;
        return plan;
    }
    if (guest->kvm && guest->cpu == CPU_PASSTHROUGH && may_offer_pebs(now))
        plan.migratable = STATE_YES;

    /* QEMU aborts without ds under migratable=off. The default CPU has no ds to hide. */
    if (tier == TIER_COUNTERS && guest->cpu != CPU_DEFAULT &&
        (guest->migratable != STATE_NO || plan.migratable == STATE_YES)) {
        plan.hide_ds = guest->ds == STATE_UNKNOWN;
        plan.hide_dtes64 = guest->dtes64 == STATE_UNKNOWN;
    }
    return plan;
}

static struct guest guest_after(struct guest guest, const struct plan *plan)
{
    if (plan->passthrough)
        guest.cpu = CPU_PASSTHROUGH;
    if (plan->migratable != STATE_UNKNOWN)
        guest.migratable = plan->migratable;
    if (plan->enable_pmu)
        guest.pmu = STATE_YES;
    if (plan->hide_ds)
        guest.ds = STATE_NO;
    if (plan->hide_dtes64)
        guest.dtes64 = STATE_NO;
    return guest;
}

void decision_refuse(struct decision *decision, enum reason_code code, const char *detail)
{
    reasons_add_detail(&decision->reasons, code, "%s", detail ? detail : "");
    decision->outcome = OUTCOME_REFUSED;
}

static void check_lowest_tier(const struct inputs *now, struct decision *decision)
{
    if (decision->tier >= now->settings.lowest_tier)
        return;
    reasons_add_detail(&decision->reasons, REASON_BELOW_LOWEST_TIER, "%s is below %s",
                       tier_names[decision->tier], tier_names[now->settings.lowest_tier]);
    decision->outcome = OUTCOME_REFUSED;
}

static void decide_opt_out(const struct inputs *now, struct decision *decision)
{
    decision->outcome = OUTCOME_OPTED_OUT;
    if (decision->request == REQUEST_FORBID && now->guest->kvm && host_has(now, CAPABILITY_PEBS))
        decision_refuse(decision, REASON_FORBIDDEN, NULL);
}

static void choose_tier(const struct inputs *now, struct decision *decision)
{
    find_pebs_obstacles(now, &decision->reasons);
    if (!decision->reasons.count) {
        decision->outcome = OUTCOME_GRANTED;
        decision->tier = TIER_PEBS;
    } else if (decision->request == REQUEST_OPTIONAL || now->settings.degrade) {
        decision->outcome = OUTCOME_DEGRADED;
        decision->tier = best_lower_tier(now);
        check_lowest_tier(now, decision);
    } else {
        decision->outcome = OUTCOME_REFUSED;
        decision->below_lowest_tier = best_lower_tier(now) < now->settings.lowest_tier;
    }
}

static struct inputs begin(const struct guest *guest, const struct verdict *verdict,
                              const struct policy *policy, struct decision *decision)
{
    const struct settings settings = policy_settings(policy, verdict->class, guest);

    *decision = (struct decision){ .request = guest->request ? guest->request : settings.request };
    if (decision->request != REQUEST_NONE && verdict->source != SOURCE_LIVE)
        reasons_add_detail(&decision->warnings, REASON_NOT_LIVE, "a %s of %s",
                           source_names[verdict->source], verdict->cpu);
    return (struct inputs){ guest, verdict, settings };
}

static void finish(const struct inputs *now, struct decision *decision)
{
    if (decision->outcome == OUTCOME_REFUSED) {
        decision->tier = TIER_NONE;
        decision->plan = (struct plan){ 0 };
    }
    if (decision->tier >= TIER_LBR)
        decision->saveable = why_saveable(now) != NULL;
    if (decision->tier == TIER_PEBS) {
        if (now->guest->memory_unknown)
            reasons_add(&decision->warnings, REASON_MEMORY_UNKNOWN);
        else
            decision->locked_bytes = lock_size(now->guest);
        reasons_extend(&decision->warnings, &now->host->warnings);
    } else if (decision->tier == TIER_LBR &&
               reasons_contain(&now->host->warnings, REASON_LBR_LEAK)) {
        reasons_add(&decision->warnings, REASON_LBR_LEAK);
    }
}

void decide_define(const struct guest *guest, const struct verdict *verdict,
                   const struct policy *policy, struct decision *decision)
{
    const struct inputs now = begin(guest, verdict, policy, decision);

    if (decision->request == REQUEST_NONE)
        return;

    if (*guest->repeat)
        decision_refuse(decision, REASON_REPEATED, guest->repeat);
    else if (!request_wants_pebs(decision->request))
        decide_opt_out(&now, decision);
    else if (policy->broken)
        decision_refuse(decision, REASON_POLICY_INVALID, policy->error.message);
    else
        choose_tier(&now, decision);

    if (decision->outcome != OUTCOME_REFUSED) {
        decision->plan = plan_tier(&now, decision->tier);

        const struct guest result = guest_after(*guest, &decision->plan);
        if (decision->tier != TIER_PEBS && guest_is_unmasked(&result) && may_offer_pebs(&now))
            decision_refuse(decision, REASON_QEMU_OVERRIDE,
                            *guest->cpu_argument ? guest->cpu_argument : guest->override);
        else if (verdict->offers_pebs == STATE_YES && guest_sees_format_0(&result))
            reasons_add(&decision->warnings, REASON_FORMAT_0);
    }
    finish(&now, decision);
}

/* The guest would get PEBS, or might: everything must hold. */
static void start_with_pebs(struct inputs now, const struct policy *policy,
                            struct decision *decision)
{
    const struct answer *pebs = &now.host->capability[CAPABILITY_PEBS];

    now.settings.require_lock = true;
    if (!request_wants_pebs(decision->request))
        reasons_add(&decision->reasons, REASON_UNWANTED);
    else if (policy->broken)
        decision_refuse(decision, REASON_POLICY_INVALID, policy->error.message);
    else
        find_pebs_obstacles(&now, &decision->reasons);

    if (pebs->state != STATE_NO && (!pebs->measured || now.host->source != SOURCE_LIVE))
        reasons_add(&decision->reasons, REASON_NOT_MEASURED);
    decision->outcome = decision->reasons.count ? OUTCOME_REFUSED : OUTCOME_GRANTED;
    decision->tier = TIER_PEBS;
}

static enum tier tier_as_configured(const struct inputs *now)
{
    const struct guest *guest = now->guest;

    if (best_lower_tier(now) == TIER_NONE ||
        (guest->pmu != STATE_YES && guest->cpu != CPU_PASSTHROUGH))
        return TIER_NONE;
    return guest_is_unmasked(guest) && host_has(now, CAPABILITY_LBR) ? TIER_LBR : TIER_COUNTERS;
}

/* Nothing unsafe can happen, so the only question is whether the request is met well enough. */
static void start_without_pebs(const struct inputs *now, const struct policy *policy,
                               enum arrival arrival, struct decision *decision)
{
    if (policy->broken)
        reasons_add_detail(&decision->reasons, REASON_POLICY_INVALID, "%s", policy->error.message);
    find_pebs_obstacles(now, &decision->reasons);
    if (!decision->reasons.count)
        reasons_add(&decision->reasons, REASON_NOT_CONFIGURED);

    decision->outcome = OUTCOME_DEGRADED;
    decision->tier = tier_as_configured(now);
    if (decision->request == REQUEST_OPTIONAL || arrival == ARRIVAL_RESTORE)
        return;
    if (now->settings.degrade)
        check_lowest_tier(now, decision);
    else
        decision->outcome = OUTCOME_REFUSED;
}

void decide_start(const struct guest *guest, const struct verdict *verdict,
                  const struct policy *policy, enum arrival arrival, struct decision *decision)
{
    struct inputs now = begin(guest, verdict, policy, decision);
    bool gets_pebs = guest_is_unmasked(guest) && may_offer_pebs(&now);
    /* It may have had PEBS where it ran before, even if this host has none. */
    bool had_pebs = gets_pebs || (guest_is_unmasked(guest) && guest->locked &&
                                  request_wants_pebs(guest->request));

    if (guest->request == REQUEST_NONE)
        return;

    now.arrival = arrival;
    /* It has been saved already; to refuse it for that would strand it. */
    if (arrival == ARRIVAL_RESTORE)
        now.settings.allow_saving = true;
    if (arrival == ARRIVAL_RESTORE && had_pebs)
        reasons_add(&decision->warnings, REASON_RESTORED);

    if (arrival == ARRIVAL_LIVE_MIGRATION && had_pebs)
        decision_refuse(decision, REASON_LIVE_MIGRATION, NULL);
    else if (gets_pebs)
        start_with_pebs(now, policy, decision);
    else if (request_wants_pebs(guest->request))
        start_without_pebs(&now, policy, arrival, decision);
    else if (arrival == ARRIVAL_RESTORE)
        decision->outcome = OUTCOME_OPTED_OUT;
    else
        decide_opt_out(&now, decision);
    finish(&now, decision);
}
