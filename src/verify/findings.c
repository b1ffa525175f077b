/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verify/findings.h"

#include <errno.h>

#include "base/text.h"
#include "capability/definition.h"

/* An interrupt can delay a sample, and so cost the last one. */
static bool works(const struct measurement *measurement)
{
    return measurement->right && measurement->right * 10 >= measurement->wanted * 9 &&
           measurement->right * 10 >= measurement->seen * 9;
}

/* Returns whether there was one. What this user may not do says nothing about the host. */
static bool judge_error(const struct measurement *measurement, struct verify_finding *finding)
{
    if (!measurement->error)
        return false;

    bool needs_root = text_equal(measurement->failed, "mlock") || measurement->error == EACCES ||
                      measurement->error == EPERM;
    bool own_event = text_equal(measurement->failed, "perf_event_open");

    finding->state = needs_root || own_event ? STATE_UNKNOWN : STATE_NO;
    reasons_add_detail(&finding->reasons,
                       needs_root  ? REASON_NEEDS_ROOT
                       : own_event ? REASON_NOT_RUN
                                   : REASON_GUEST_FAILED,
                       "%s: %s", measurement->failed, strerror(measurement->error));
    return true;
}

/* Stock KVM counts no losses, so further trials have to tell the causes apart. */
static void blame_missing_records(const struct evidence *evidence, struct reasons *reasons)
{
    const struct perf_users *users = &evidence->perf_users;
    const char *names = perf_users_describe(users, (char[256]){ 0 });
    bool watchdog = facts_flag(&evidence->facts, FACT_NMI_WATCHDOG) == STATE_YES;

    if (!evidence->other_counters.seen) {
        reasons_add_detail(reasons,
                           works(&evidence->counting_loads) ? REASON_LOSS_HOST_IN_USE
                                                            : REASON_LOSS_NOT_SCHEDULED,
                           "%s", names);
        return;
    }
    if (users->count || !users->complete || !watchdog)
        reasons_add_detail(reasons, REASON_LOSS_CROSS_MAPPED, "%s", names);
    if (watchdog && !users->count)
        reasons_add(reasons, REASON_NMI_WATCHDOG);
}

static void blame(const struct evidence *evidence, enum capability capability,
                  struct reasons *reasons)
{
    const struct measurement *measurement = &evidence->capability[capability];

    for (size_t i = 0; i < LOSS_COUNT; i++)
        if (measurement->losses.entries[i])
            reasons_add_detail(reasons, loss_causes[i].reason, "%s",
                               perf_users_describe(&evidence->perf_users, (char[256]){ 0 }));
    if (reasons->count)
        return;
    if (capability == CAPABILITY_PEBS && evidence->other_counters.ran)
        blame_missing_records(evidence, reasons);
    else
        reasons_add(reasons, measurement->seen ? REASON_WRONG_SAMPLES : REASON_NO_SAMPLES);
}

static void judge_capability(const struct evidence *evidence, enum capability capability,
                             struct verify_finding *finding)
{
    const struct answer *promise = &evidence->verdict.capability[capability];
    const struct measurement *measurement = &evidence->capability[capability];

    finding->counts = capability == CAPABILITY_PEBS || measurement->ran;
    if (promise->state != STATE_YES) {
        finding->state = promise->state;
        reasons_extend(&finding->reasons, &promise->reasons);
    } else if (!measurement->ran) {
        reasons_add(&finding->reasons,
                    capability_definitions[capability]->verify ? REASON_NOT_RUN : REASON_NO_TRIAL);
    } else if (!judge_error(measurement, finding)) {
        finding->state = state_of(works(measurement));
        if (finding->state == STATE_NO)
            blame(evidence, capability, &finding->reasons);
    }
}

static void judge_isolation(const struct measurement *measurement, enum reason_code leak,
                            struct verify_finding *finding)
{
    finding->counts = measurement->ran;
    if (!measurement->ran || judge_error(measurement, finding))
        return;

    if (measurement->foreign) {
        finding->state = STATE_NO;
        reasons_add(&finding->reasons, leak);
    } else if (measurement->seen) {
        finding->state = STATE_YES;
    } else {
        reasons_add_detail(&finding->reasons, REASON_NOT_RUN, "there was nothing to examine");
    }
}

static void blame_busy_pmu(const struct evidence *evidence, struct verify_finding *finding)
{
    finding->state = STATE_NO;
    if (facts_flag(&evidence->facts, FACT_NMI_WATCHDOG) == STATE_YES)
        reasons_add(&finding->reasons, REASON_MEDIATED_WATCHDOG);
    else
        reasons_add_detail(&finding->reasons, REASON_MEDIATED_BUSY, "%s",
                           perf_users_describe(&evidence->perf_users, (char[256]){ 0 }));
}

static void judge_guest(const struct evidence *evidence, struct verify_finding *finding)
{
    finding->counts = true;
    if (!evidence->guest.ran)
        reasons_add_detail(&finding->reasons, REASON_KVM_UNREAD, "%s",
                           evidence->facts.item[FACT_KVM_CPUID_1].text);
    else if (evidence->pmu_busy)
        blame_busy_pmu(evidence, finding);
    else if (!judge_error(&evidence->guest, finding))
        finding->state = STATE_YES;
}

static void include(struct verify_findings *findings, const struct verify_finding *finding)
{
    if (finding->counts)
        findings->overall = state_and(findings->overall, finding->state);
}

void verify_judge(const struct evidence *evidence, struct verify_findings *findings)
{
    memset(findings, 0, sizeof(*findings));
    findings->overall = STATE_YES;

    judge_guest(evidence, &findings->guest);
    include(findings, &findings->guest);
    FOR_EACH_CAPABILITY(capability) {
        judge_capability(evidence, capability, &findings->capability[capability]);
        include(findings, &findings->capability[capability]);
    }
    for (size_t i = 0; i < ISOLATION_COUNT; i++) {
        judge_isolation(&evidence->isolation[i], isolation_definitions[i].leak,
                        &findings->isolation[i]);
        include(findings, &findings->isolation[i]);
    }
}
