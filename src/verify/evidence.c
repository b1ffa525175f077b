/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verify/evidence.h"

#include <errno.h>

#include "base/text.h"
#include "capability/pebs.h"
#include "host/probe.h"

#define GUEST_MEMORY (MIB / 4)
#define CPU_SECONDS_MAX 1
#define LOOKS_FOR_A_LEAK 3

static void note_loss(const char *name, uint64_t value, void *context)
{
    struct losses *losses = context;

    for (size_t i = 0; i < LOSS_COUNT; i++)
        if (text_equal(name, loss_causes[i].statistic)) {
            losses->known[i] = true;
            losses->entries[i] = value;
        }
}

/* Each trial has a guest of its own, so that none depends on what another has left behind. */
static void measure(struct session *session, trial_function *trial, struct measurement *measurement)
{
    vm_create(&session->vm, GUEST_MEMORY);
    vm_limit_cpu_time(&session->vm, CPU_SECONDS_MAX);
    trial(session, measurement);
    vm_visit_statistics(&session->vm, note_loss, &measurement->losses);

    measurement->ran = true;
    if (session->vm.error) {
        measurement->error = session->vm.error;
        measurement->failed = session->vm.failed;
    }
    vm_destroy(&session->vm);
}

static void try_halting(struct session *session, struct measurement *measurement)
{
    (void)measurement;
    vm_run(&session->vm, ROUTINE_BRANCHES, 1);
}

/* A task switch at the wrong moment wipes what would have leaked, so one look is not enough. */
static void look_for_leak(struct session *session, trial_function *check,
                          struct measurement *measurement)
{
    for (int i = 0; i < LOOKS_FOR_A_LEAK && !measurement->foreign && !measurement->error; i++)
        measure(session, check, measurement);
}

static void run_trials(struct session *session, struct evidence *evidence)
{
    const struct measurement *pebs = &evidence->capability[CAPABILITY_PEBS];

    FOR_EACH_CAPABILITY(capability)
        if (capability_definitions[capability]->verify && session_has(session, capability))
            measure(session, capability_definitions[capability]->verify,
                    &evidence->capability[capability]);

    for (size_t i = 0; i < ISOLATION_COUNT; i++)
        if (isolation_definitions[i].applies(session))
            look_for_leak(session, isolation_definitions[i].run, &evidence->isolation[i]);

    if (pebs->ran && !pebs->error && pebs->seen < pebs->wanted / 2) {
        measure(session, try_other_counters, &evidence->other_counters);
        measure(session, try_counting_loads, &evidence->counting_loads);
        evidence->perf_users = perf_users_find();
    }
}

static capability_set find_offered(const struct verdict *verdict)
{
    capability_set offered = 0;

    FOR_EACH_CAPABILITY(capability) {
        const struct answer *answer = &verdict->capability[capability];

        if (answer->state == STATE_YES && answer->measured && verdict->source == SOURCE_LIVE)
            offered |= capability_bit(capability);
    }
    return offered;
}

void evidence_collect(struct evidence *evidence)
{
    memset(evidence, 0, sizeof(*evidence));
    probe_host(&evidence->facts);
    verdict_decide(&evidence->facts, &evidence->verdict);

    const struct traits host = traits_from_facts(&evidence->facts);
    struct session session = { .host = &host, .offered = find_offered(&evidence->verdict) };

    if (host.kvm_asked)
        measure(&session, try_halting, &evidence->guest);
    evidence->pmu_busy = host.mediated && evidence->guest.error == EBUSY;
    if (evidence->pmu_busy)
        evidence->perf_users = perf_users_find();
    if (evidence->guest.ran && !evidence->guest.error && host.intel == STATE_YES)
        run_trials(&session, evidence);
    evidence->pebs_enabled = session.pebs_enabled;
}
