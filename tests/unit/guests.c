/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guests.h"

#include "policy/policy-file.h"
#include "test.h"

struct decision decide(int arrival, struct facts facts, const char *rules, struct guest guest)
{
    CLEANUP(policy_clear) struct policy policy = { 0 };
    struct decision decision;
    struct verdict verdict;
    char text[512];
    struct buffer input =
        fixture_buffer(text_format(text, sizeof(text), "<policy version='1'>%s</policy>", rules));

    policy_parse("policy.xml", &input, &policy);
    verdict_decide(&facts, &verdict);
    if (arrival == DEFINE)
        decide_define(&guest, &verdict, &policy, &decision);
    else
        decide_start(&guest, &verdict, &policy, (enum arrival)arrival, &decision);
    return decision;
}

const char *summary(struct decision decision)
{
    static char text[512];

    return text_format(text, sizeof(text), "%s %s%s%s", outcome_names[decision.outcome],
                       tier_names[decision.tier], decision.reasons.count ? " " : "",
                       reason_ids(&decision.reasons));
}
