/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Variations on a guest, and what the decision on it is. */

#include "hosts.h"
#include "policy/decision.h"

#define GIB (1024 * MIB)
#define GUEST(...) ((struct guest){ .name = "web1", .kvm = true, .memory = 4 * GIB, __VA_ARGS__ })
#define REQUIRE .requests.policy[CAPABILITY_PEBS] = REQUEST_REQUIRE
#define OPTIONAL .requests.policy[CAPABILITY_PEBS] = REQUEST_OPTIONAL
#define UNMASKED .cpu = CPU_PASSTHROUGH, .migratable = STATE_NO, .pmu = STATE_YES
#define WITH_LBR UNMASKED, .locked = true
#define NO_LBR .sets_lbr_format = true
#define GRANTED WITH_LBR, NO_LBR
#define TRUSTED "<rule leaks='allow'/>"

enum {
    DEFINE = -1
};

struct decision decide(int arrival, struct facts facts, const char *rules, struct guest guest);

/* The outcome, the tier and the reason ids. */
const char *summary(struct decision decision);

#define EXPECT_DECISION(arrival, facts, rules, guest, expected) \
    EXPECT_TEXT(summary(decide(arrival, facts, rules, guest)), expected)
#define EXPECT_DEFINE(...) EXPECT_DECISION(DEFINE, __VA_ARGS__)
#define EXPECT_START(...) EXPECT_DECISION(ARRIVAL_BOOT, __VA_ARGS__)
