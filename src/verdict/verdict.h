/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What a host can give its guests: a pure function of the facts. */

#include "host/emulator.h"
#include "host/pool.h"
#include "host/traits.h"
#include "model/answer.h"
#include "model/job.h"

struct verdict {
    enum source source;
    enum origin origin;
    enum host_class class;
    int lbr_format;                /* KVM's, where 0 is none; -1 if not known */
    const struct cpu_model *model; /* may be NULL */
    char cpu[64];
    char kernel[160]; /* empty if not known */

    struct answer capability[CAPABILITY_COUNT];
    struct answer host_pebs_via_pt;         /* for the host's own use */
    struct job_answer job[JOB_COUNT];       /* in a guest that has all that is "yes" */
    struct job_answer job_limit[JOB_COUNT]; /* the same, given the capabilities that it needs */
    struct reasons warnings;

    capability_set leaks; /* what KVM may offer, and cannot keep apart from the host's */
    bool unsafe;          /* KVM offers PEBS, and must not be believed */
    bool keeps_pmu_state; /* KVM does not clear the PEBS registers at a reset */
    bool may_build_qemu;  /* ours, from this distribution's */
    bool pmu_busy;        /* at a real start: the mediated PMU refuses every guest */

    /* What migratable=off would pass on, whether or not that is safe. */
    enum state offers_pebs, offers_invtsc;
    uint64_t memory_total; /* 0 if not known */
    uint64_t memory_held;  /* it changes by the minute, so only a real start fills it in */
    struct pool_key pool;
    struct emulator emulator;
};

void verdict_decide(const struct facts *facts, struct verdict *verdict);
