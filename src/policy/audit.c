/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/audit.h"

#include "guest/libvirt/inspect.h"
#include "policy/rules-memory.h"
#include "policy/translate.h"

const char *const next_start_names[] = { "unguarded", "allowed", "refused" };

static void forecast_start(struct guest guest, const struct verdict *verdict,
                           const struct policy *policy, struct audit *audit)
{
    struct decision decision;

    guest.requests = audit->requests;
    decide_forecast(&guest, verdict, policy, ARRIVAL_BOOT, &decision);

    audit->next_start = decision.outcome == OUTCOME_REFUSED ? START_REFUSED : START_ALLOWED;
    audit->start_reasons = decision.reasons;
}

void domain_audit(const struct domain *domain, const struct verdict *verdict,
                  const struct policy *policy, struct audit *audit)
{
    struct guest guest;

    domain_inspect(domain, &guest);
    *audit = (struct audit){ .requests = domain_has_feature(domain) ? domain->requests
                                                                    : domain->record.requests };

    audit->locked_bytes = guest.locked && !guest.memory_unknown ? lock_size(&guest) : 0;
    audit->saveable = !guest_blocks_migration(&guest) || verdict->offers_invtsc == STATE_NO;
    audit->movable = audit->saveable && (guest.pebs_property || verdict->offers_pebs == STATE_NO ||
                                         !guest_is_configured_for(&guest, CAPABILITY_PEBS));

    if (domain_has_feature(domain)) {
        audit->next_start = START_REFUSED;
        reasons_add(&audit->start_reasons, REASON_UNTRANSLATED);
        reasons_add(&audit->trouble, REASON_UNTRANSLATED);
        return;
    }
    if (domain->record_node) {
        audit->translated = true;
        memcpy(audit->outcomes, domain->record.outcomes, sizeof(audit->outcomes));
        audit->tier = domain->record.tier;
        audit->source = domain->record.source;
        audit->reasons = domain->record.reasons;
        if (domain->record.defect)
            reasons_add_detail(&audit->trouble, REASON_RECORD_INVALID, "%s", domain->record.defect);
        forecast_start(guest, verdict, policy, audit);
    } else if (guest_is_configured_for(&guest, CAPABILITY_PEBS) &&
               verdict->offers_pebs != STATE_NO) {
        const char *detail = verdict->unsafe ? "this host is unsafe"
                             : verdict->offers_pebs == STATE_YES
                                 ? ""
                                 : "if KVM offers it, which is not known";

        reasons_add_detail(&audit->trouble, REASON_UNGUARDED, "%s", detail);
    }
    if (verdict->offers_pebs == STATE_YES && guest_sees_format_0(&guest))
        reasons_add(&audit->trouble, REASON_FORMAT_0);
}
