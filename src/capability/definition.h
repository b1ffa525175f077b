/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Each capability is one file of this folder, and has its names in model/capabilities.inc. */

#include "capability/cure.h"
#include "capability/findings.h"
#include "model/answer.h"
#include "model/job.h"
#include "trial/sampling.h"
#include "trial/session.h"
#include "trial/symptoms.h"

struct job_limit {
    enum state state;
    enum reason_code reason; /* unless the state is yes */
};

#define PROVED_BY(...)           \
    (const enum trial[])         \
    {                            \
        __VA_ARGS__, TRIAL_COUNT \
    }

/* All but the rule may be left out. */
struct capability_definition {
    void (*examine)(struct findings *findings, const struct traits *host);

    /* Whether KVM may offer it without keeping it apart from the host's. */
    bool (*leaks)(const struct traits *host, const struct answer *answer);

    /* What can spoil one of its jobs in a guest that has it. */
    struct job_limit (*limit)(const struct traits *host, enum job job);
    struct cure cures[4];

    const enum trial *proofs; /* of selftest, where the first that fails decides */
    trial_function *verify;
};

/* A trial of selftest. */
struct trial_definition {
    struct sampling sampling;
    int (*run)(struct observation *observation); /* in its place; returns a negative errno */

    /* Why it has failed, where permissions and counters are in order. NULL for blame_precise(). */
    enum reason_code (*blame)(const struct symptoms *symptoms);
    bool any_vendor, needs_no_counters;
};

#define CAPABILITY(code, ...) extern const struct capability_definition capability_##code;
#define TRIAL(code, name) extern const struct trial_definition trial_##code;
#include "model/capabilities.inc"

extern const struct capability_definition *const capability_definitions[CAPABILITY_COUNT];
extern const struct trial_definition *const trial_definitions[TRIAL_COUNT];
extern const char *const trial_names[TRIAL_COUNT];

/* NULL if our modules do nothing about it. */
const struct cure *cure_find(enum reason_code code);
