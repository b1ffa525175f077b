/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domains/audit.h"

#include "platform/libvirt/inspect.h"
#include "policy/rules-memory.h"

const char *const next_start_names[] = { "unguarded", "allowed", "refused" };

static void note_jobs(const struct decision *decision, struct audit *audit)
{
    audit->gets = decision->gets;
    audit->has_jobs = decision_has_jobs(decision);
    memcpy(audit->job, decision->job, sizeof(audit->job));
}

static void note_configuration(const struct domain *domain, const struct guest *guest,
                               const struct verdict *host, struct audit *audit)
{
    bool unmasked =
        guest_is_configured_for(guest, CAPABILITY_PEBS) && host->offers_pebs != STATE_NO;

    audit->locked_bytes = guest->locked && !guest->memory_unknown ? lock_size(guest) : 0;
    audit->saveable = !guest_blocks_migration(guest) || host->offers_invtsc == STATE_NO;
    audit->movable = audit->saveable && (guest->pebs_property || !unmasked);
    audit->sees_format_0 = host->offers_pebs == STATE_YES && guest_sees_format_0(guest);

    if (unmasked && !domain_opted_in(domain))
        reasons_add_detail(&audit->trouble, REASON_UNGUARDED, "%s",
                           host->unsafe ? "this host is unsafe"
                           : host->offers_pebs == STATE_YES
                               ? ""
                               : "if KVM offers it, which is not known");
}

/* Our QEMU alone is no reason to change a domain that did not ask for it. */
static capability_set find_gains(const struct decision *stored, const struct decision *fresh)
{
    capability_set unasked =
        capability_bit(CAPABILITY_PEBS_MIGRATABLE) & ~requests_wanted(&fresh->requests);

    return fresh->outcome == OUTCOME_REFUSED ? 0 : fresh->gets & ~stored->gets & ~unasked;
}

/* A PMU that counts the wrong events, or a debug store without a format, stops no start. */
static bool misleads_guest(const struct record *record, const struct decision *fresh,
                           const struct audit *audit)
{
    return (record->changes[ITEM_PMU].made && fresh->plan.pmu == STATE_UNKNOWN) ||
           (fresh->plan.hide_kvmclock && !record->changes[ITEM_KVMCLOCK].made) ||
           (audit->sees_format_0 && fresh->plan.hide_ds);
}

static void compare_with_fresh(const struct record *record, const struct decision *stored,
                               const struct decision *fresh, struct audit *audit)
{
    bool refused = stored->outcome == OUTCOME_REFUSED;
    capability_set gains = refused ? 0 : find_gains(stored, fresh);
    struct reasons advice = { 0 };

    audit->define_helps = fresh->outcome != OUTCOME_REFUSED &&
                          (refused || gains || misleads_guest(record, fresh, audit));
    if (audit->define_helps && !refused)
        reasons_add(&advice, REASON_NOT_CONFIGURED);
    reasons_extend(record->reasons.count ? &audit->reasons : &audit->trouble, &advice);
    if (record->reasons.count)
        reasons_extend(&audit->reasons, &fresh->reasons);

    FOR_EACH_JOB(job)
        if ((gains & job_definitions[job].needs) && fresh->job[job].state == STATE_YES)
            audit->job[job] = job_answer_from(STATE_NO, &advice.item[0]);
}

static void forecast_start(struct domain *domain, const struct context *context, bool has_shim,
                           struct audit *audit)
{
    const struct record record = domain->record;
    struct decision stored, fresh, fallback;
    struct guest guest;

    domain_inspect_stored(domain, &guest);
    decide_forecast(&guest, &context->host, &context->policy, ARRIVAL_BOOT, &stored);
    audit->start_reasons = stored.reasons;
    note_jobs(&stored, audit);

    if (domain_read_request(domain, &context->policy, &guest, &fresh) > 0) {
        decide_define(&guest, &context->host, &context->policy, &fresh);
        compare_with_fresh(&record, &stored, &fresh, audit);
        audit->falls_back = has_shim && decide_fallback(&guest, &stored, &context->host,
                                                        &context->policy, &fallback);
        if (audit->falls_back)
            note_jobs(&fallback, audit);
    }
    if (audit->falls_back && stored.outcome != OUTCOME_REFUSED)
        reasons_add(&audit->start_reasons, REASON_QEMU_OUTDATED);
    audit->next_start =
        stored.outcome == OUTCOME_REFUSED && !audit->falls_back ? START_REFUSED : START_ALLOWED;
}

void domain_audit(struct domain *domain, const struct context *context, bool has_shim,
                  struct audit *audit)
{
    struct guest guest;

    domain_inspect(domain, &guest);
    *audit = (struct audit){ .requests = domain_has_feature(domain) ? domain->requests
                                                                    : domain->record.requests };
    note_configuration(domain, &guest, &context->host, audit);

    if (domain_has_feature(domain)) {
        audit->next_start = START_REFUSED;
        audit->define_helps = true;
        reasons_add(&audit->start_reasons, REASON_UNTRANSLATED);
        reasons_add(&audit->trouble, REASON_UNTRANSLATED);
    } else if (domain->record_node) {
        audit->translated = true;
        memcpy(audit->outcomes, domain->record.outcomes, sizeof(audit->outcomes));
        audit->tier = domain->record.tier;
        audit->source = domain->record.source;
        if (domain->record.defect)
            reasons_add_detail(&audit->trouble, REASON_RECORD_INVALID, "%s", domain->record.defect);
        forecast_start(domain, context, has_shim, audit);
    } else {
        audit->requests = policy_settings(&context->policy, context->host.class, &guest).requests;
        audit->define_helps = requests_named(&audit->requests);
        if (audit->define_helps)
            reasons_add_detail(&audit->trouble, REASON_NOT_CONFIGURED,
                               "the policy asks on its behalf");
    }
}

void domain_audit_running(const struct domain *running, const struct context *context,
                          struct audit *audit)
{
    struct decision now;
    struct guest guest;

    domain_inspect(running, &guest);
    note_configuration(running, &guest, &context->host, audit);
    domain_inspect_stored(running, &guest);
    decide_running(&guest, &context->host, &context->policy, &now);

    audit->runs_barred = now.reasons.count > 0;
    reasons_extend(&audit->trouble, &now.reasons);
    if (audit->translated && audit->next_start == START_ALLOWED && audit->gets != now.gets)
        reasons_add(&audit->trouble, REASON_NEEDS_POWER_CYCLE);

    FOR_EACH_JOB(job) {
        if (!audit->has_jobs || now.job[job].state == STATE_YES)
            audit->job[job] = now.job[job];
        else if (audit->job[job].state == STATE_YES)
            audit->job[job] =
                job_answer_from(STATE_NO, &(struct reason){ REASON_NEEDS_POWER_CYCLE });
    }
    audit->has_jobs |= requests_wanted(&guest.requests) != 0;
}
