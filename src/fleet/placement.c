/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fleet/placement.h"

#include "base/file.h"
#include "base/text.h"
#include "host/machine.h"
#include "platform/libvirt/inspect.h"
#include "policy/translate.h"

int candidate_load(const char *path, const struct policy *policy, struct candidate *candidate,
                   struct error *error)
{
    CLEANUP(domain_clear) struct domain domain = { 0 };
    const char *name = file_display_name(path);
    AUTO_BUFFER input = { 0 };
    struct decision decision;

    *candidate = (struct candidate){ 0 };
    int r = file_read(path, &input, error);
    if (r == 0)
        r = domain_parse(name, &input, &domain, error);
    if (r < 0)
        return r;

    /* A request that has been added since takes a define, and is not what the guest runs with. */
    candidate->running = domain_is_running(&domain) && domain.record_node &&
                         !domain.record.defect && !domain_has_feature(&domain);
    if (candidate->running) {
        domain_inspect(&domain, &candidate->guest);
        candidate->guest.requests = domain.record.requests;
        return 0;
    }

    r = domain_read_request(&domain, policy, &candidate->guest, &decision);
    if (r < 0)
        return error_no_memory(error);
    if (decision.outcome == OUTCOME_REFUSED)
        return error_set(error, -EINVAL, "%s: %s %s", name,
                         REASON_MESSAGE(&decision.reasons.item[0]),
                         reason_fix(&decision.reasons.item[0]));
    if (r == 0)
        return error_set(error, -EINVAL,
                         "%s: the domain does not ask for PEBS; add <feature name='pebs'/> to its "
                         "<cpu>",
                         name);
    return 0;
}

/* At a real move QEMU decides what the hook cannot. A forecast must not take it for granted. */
static void find_unknowns(const struct guest *guest, const struct verdict *host,
                          struct reasons *unknowns)
{
    if (guest->emulator == EMULATOR_OURS && host->emulator.has_pebs == STATE_UNKNOWN)
        reasons_add(unknowns, REASON_FACT_UNREAD);
    if (guest->emulator == EMULATOR_OURS &&
        emulator_may_lack_machine(&host->emulator, guest->machine))
        qemu_add_machine_reason(host->emulator.version, guest->machine, unknowns);
    if (!host->pool.known)
        reasons_add(unknowns, REASON_KVM_UNREAD);
    if (!guest->pool.known)
        reasons_add(unknowns, REASON_POOL_UNKNOWN);
}

static void decide_move(const struct guest *guest, const struct verdict *host,
                        const struct policy *policy, struct decision *decision)
{
    struct reasons unknowns = { 0 };

    decide_forecast(guest, host, policy, ARRIVAL_LIVE_MIGRATION, decision);

    /* The source refuses this, so no hook has a rule for it, and no host makes a difference. */
    if (guest_blocks_migration(guest) &&
        !reasons_contain(&decision->reasons, REASON_LIVE_MIGRATION)) {
        *decision = (struct decision){ 0 };
        decision_refuse(decision, REASON_NOT_MIGRATABLE, NULL);
    }
    if (guest->pebs_property && decision->outcome != OUTCOME_REFUSED)
        find_unknowns(guest, host, &unknowns);
    if (unknowns.count)
        *decision = (struct decision){ .outcome = OUTCOME_REFUSED, .reasons = unknowns };
}

/* libvirt would refuse this itself. The stock QEMU's version is known only beside ours. */
static void check_stock_machine(const struct guest *guest, const struct verdict *host,
                                struct decision *decision)
{
    if (guest->emulator != EMULATOR_DEFAULT || decision->plan.pebs_property ||
        decision->outcome == OUTCOME_REFUSED ||
        qemu_has_machine(host->emulator.stock_version, guest->machine) != STATE_NO)
        return;
    *decision = (struct decision){ 0 };
    decision_refuse(decision, REASON_NO_MACHINE, guest->machine);
}

/* Otherwise only the pool's key would tell, and only a guest with our QEMU has that. */
static void check_same_cpu(const struct candidate *candidate, const struct verdict *host,
                           struct decision *decision)
{
    if (!candidate->source || !decision_has_jobs(decision) ||
        candidate->guest.cpu != CPU_PASSTHROUGH || text_equal(candidate->source->cpu, host->cpu))
        return;
    *decision = (struct decision){ 0 };
    decision_refuse(decision, REASON_OTHER_CPU, host->cpu);
}

static bool is_doubt(const struct verdict *host, enum reason_code code)
{
    FOR_EACH(answer, host->capability)
        if (answer->state == STATE_UNKNOWN && reasons_contain(&answer->reasons, code))
            return true;
    return code == REASON_FACT_UNREAD || code == REASON_KVM_UNREAD || code == REASON_POOL_UNKNOWN ||
           code == REASON_MACHINE_UNKNOWN;
}

enum state candidate_place(const struct candidate *candidate, const struct verdict *host,
                           const struct policy *policy, struct decision *decision)
{
    (candidate->running ? decide_move : decide_define)(&candidate->guest, host, policy, decision);
    check_stock_machine(&candidate->guest, host, decision);
    check_same_cpu(candidate, host, decision);

    if (decision->outcome != OUTCOME_REFUSED)
        return STATE_YES;
    FOR_EACH_REASON(reason, &decision->reasons)
        if (!is_doubt(host, reason->code))
            return STATE_NO;
    return STATE_UNKNOWN;
}
