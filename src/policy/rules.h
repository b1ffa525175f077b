/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The rules that decisions are made of. Each adds what stands in the way to a list of reasons. */

#include "policy/decision.h"

struct inputs {
    const struct guest *guest;
    const struct verdict *host;
    const struct policy *policy;
    struct settings settings;
    bool starting;
    enum arrival arrival;
    bool with_pebs;   /* the guest is to get PEBS, whose settings bring LBR along */
    bool by_property; /* PEBS would come from pebs=on in our QEMU, and not from migratable=off */
};

/* A guest that the policy trusts can have what is "no" only because it would leak. */
static inline bool host_has(const struct inputs *inputs, enum capability capability)
{
    const struct answer *answer = &inputs->host->capability[capability];

    return answer->state == STATE_YES ||
           (inputs->settings.allow_leaks &&
            (answer_is_only(answer, REASON_LBR_LEAK) || answer_is_only(answer, REASON_PT_BROKEN)));
}

static inline bool host_may_offer_pebs(const struct inputs *inputs)
{
    return inputs->host->offers_pebs != STATE_NO;
}

/* rules-capability.c: all that keeps CAPABILITY from this guest on this host. */
void find_obstacles(const struct inputs *inputs, enum capability capability,
                    struct reasons *obstacles);
bool has_obstacles(const struct inputs *inputs, enum capability capability);

/* rules-barred.c: what the policy denies, or KVM would leak. */
void barred_find_denials(const struct inputs *inputs, enum capability capability,
                         struct reasons *obstacles);

/* Of those that have a setting of their own, the ones that GUEST would get all the same. */
capability_set barred_but_given(const struct inputs *inputs, const struct guest *guest);
void barred_refuse(const struct inputs *inputs, const struct guest *guest,
                   struct decision *decision);

/* rules-cpu.c */
void cpu_find_pmu_conflicts(const struct guest *guest, struct reasons *conflicts);
void cpu_find_feature_conflicts(const struct guest *guest, struct reasons *conflicts);
void cpu_find_model_conflicts(const struct inputs *inputs, bool keeps_model,
                              struct reasons *conflicts);
void cpu_find_unmasking_conflicts(const struct inputs *inputs, struct reasons *conflicts);
void cpu_find_event_table_conflicts(const struct inputs *inputs, struct reasons *conflicts);
bool cpu_host_model_may_differ(const struct inputs *inputs);
bool cpu_has_other_lbr_format(const struct inputs *inputs);

/* Why invtsc will not block saving under migratable=off, or NULL. */
const char *cpu_why_saveable(const struct inputs *inputs);

/* planner.c: the changes that give the guest GIVEN, and keep DECLINED from it where they can. */
struct plan plan_changes(const struct inputs *inputs, capability_set given,
                         capability_set declined);

/* decision-jobs.c: what RESULT, the guest as it will run, gets and can do with it. */
void decision_note_jobs(const struct inputs *inputs, const struct guest *result,
                        struct decision *decision);

/* decision.c: what a define and a start share. */
struct inputs decision_begin(const struct guest *guest, const struct verdict *verdict,
                             const struct policy *policy, struct decision *decision);
void decision_set(struct decision *decision, enum capability capability, enum outcome outcome);
void decision_check_lowest_tier(const struct inputs *inputs, struct decision *decision);

/* RESULT is the guest as it will run. */
void decision_check_opt_outs(const struct inputs *inputs, const struct guest *result,
                             struct decision *decision);
void decision_finish(const struct inputs *inputs, const struct guest *result,
                     struct decision *decision);
