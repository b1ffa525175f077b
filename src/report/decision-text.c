/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/decision-text.h"

#include "base/text.h"
#include "report/jobs.h"

static void append_reason(const struct reason *reason, struct buffer *out)
{
    buffer_printf(out, " [%s] %s", reason_id(reason), REASON_MESSAGE(reason));
    if (reason->code != REASON_NOT_LIVE)
        buffer_printf(out, " Fix: %s", reason_fix(reason));
}

/* Whether the same request with policy='optional' could get past these reasons. */
static bool optional_would_help(const struct decision *decision)
{
    static const enum reason_code unavoidable[] = {
        REASON_MISSPELLED,        REASON_RECORD_INVALID, REASON_POLICY_INVALID,
        REASON_BELOW_LOWEST_TIER, REASON_LIVE_MIGRATION, REASON_QEMU_OVERRIDE,
        REASON_NOT_CONFIGURED,    REASON_REPEATED,       REASON_CONTRADICTION,
        REASON_OPT_OUT_UNMET,     REASON_FORBIDDEN,      REASON_UNWANTED,
        REASON_SETTINGS_CHANGED,
    };

    FOR_EACH(code, unavoidable)
        if (reasons_contain(&decision->reasons, *code))
            return false;
    return decision->outcome == OUTCOME_REFUSED && !decision->optional_would_fail;
}

static bool is_pebs_alone(const struct requests *requests)
{
    return !(requests_named(requests) & ~capability_bit(CAPABILITY_PEBS));
}

char *requests_describe(const struct requests *requests, char out[static 256])
{
    *out = '\0';
    if (is_pebs_alone(requests))
        return text_copy(out, 256, request_names[requests->policy[CAPABILITY_PEBS]] ?: "-");
    FOR_EACH_CAPABILITY(each)
        if (requests->policy[each] != REQUEST_NONE)
            text_format(out + strlen(out), 256 - strlen(out), "%s%s=%s", *out ? " " : "",
                        capability_names[each], request_names[requests->policy[each]]);
    return out;
}

/* The requests that have led to the outcome. */
static void append_subject(const struct decision *decision, struct buffer *out)
{
    const char *separator = "";

    if (is_pebs_alone(&decision->requests)) {
        buffer_puts(out, "PEBS");
        return;
    }
    FOR_EACH_CAPABILITY(each)
        if (decision->outcomes[each] == decision->outcome) {
            buffer_printf(out, "%s%s", separator, capability_names[each]);
            separator = ", ";
        }
}

static void append_advice(const struct decision *decision, enum request_syntax syntax,
                          struct buffer *out)
{
    FOR_EACH_CAPABILITY(each) {
        const char *name = capability_names[each];

        if (decision->outcomes[each] != OUTCOME_REFUSED ||
            !request_wants(decision->requests.policy[each]))
            continue;
        buffer_printf(out, " To run it without %s, ", each == CAPABILITY_PEBS ? "PEBS" : name);
        if (syntax == SYNTAX_XML)
            buffer_printf(out, "define it with <feature policy='optional' name='%s'/>.", name);
        else
            buffer_printf(out, "%s %s=optional.",
                          syntax == SYNTAX_COMMAND_LINE ? "give it" : "request", name);
    }
}

void decision_describe(const struct decision *decision, const char *name,
                       enum request_syntax syntax, struct buffer *out)
{
    static const char *const verbs[OUTCOME_COUNT] = {
        [OUTCOME_NOT_REQUESTED] = "not requested",
        [OUTCOME_GRANTED] = "granted",
        [OUTCOME_DEGRADED] = "not granted",
        [OUTCOME_OPTED_OUT] = "turned off",
        [OUTCOME_REFUSED] = "refused",
    };

    append_subject(decision, out);
    buffer_printf(out, " %s for '%s'", verbs[decision->outcome], PRINTABLE(name));
    if (decision->outcome == OUTCOME_DEGRADED)
        buffer_printf(out, ", degraded to the '%s' tier", tier_names[decision->tier]);
    buffer_puts(out, ".");

    FOR_EACH_REASON(reason, &decision->reasons)
        append_reason(reason, out);
    if (optional_would_help(decision))
        append_advice(decision, syntax, out);
    FOR_EACH_REASON(warning, &decision->warnings)
        if (warning->code == REASON_NOT_LIVE)
            append_reason(warning, out);
}

size_t decision_costs(const struct decision *decision, char costs[COSTS_MAX][64])
{
    size_t count = 0;

    if ((decision->tier == TIER_PEBS && !decision->movable) ||
        (decision->tier == TIER_LBR && !decision->saveable)) {
        text_format(costs[count++], 64, "no live migration");
        text_format(costs[count++], 64, "no save");
    }
    if (decision->renewed_at_reset)
        text_format(costs[count++], 64, "a new QEMU process at each reboot");
    if (decision->leaks)
        text_format(costs[count++], 64, "it can see where the host's code runs");
    if (decision->locked_bytes)
        text_format(costs[count++], 64, "%s of memory locked", SIZE_TEXT(decision->locked_bytes));
    else if (decision->tier == TIER_PEBS)
        text_format(costs[count++], 64, "its memory locked");
    return count;
}

void decision_describe_jobs(const struct decision *decision, const char *separator,
                            struct buffer *out)
{
    struct job_group groups[JOB_COUNT];
    size_t count = decision_has_jobs(decision) ? jobs_group(decision->job, groups) : 0;

    for (const struct job_group *group = groups; group < groups + count; group++) {
        buffer_printf(out, "%s%s: %s", separator, group->heading, group->names);
        if (group->fix)
            buffer_printf(out, " (%s). Fix: %s", group->reasons, group->fix);
        else
            buffer_puts(out, ".");
    }
}

void decision_explain(const struct decision *decision, const char *name, enum request_syntax syntax,
                      struct buffer *out)
{
    char costs[COSTS_MAX][64];
    size_t count = decision_costs(decision, costs);

    buffer_puts(out, "pebsprobe: ");
    decision_describe(decision, name, syntax, out);
    decision_describe_jobs(decision, "\npebsprobe: ", out);
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%s", i == 0 ? "\npebsprobe: this costs: " : ", ", costs[i]);

    if (decision->our_qemu_would_help)
        buffer_puts(out,
                    "\npebsprobe: with the package pebsprobe-qemu it would keep its CPU model, and "
                    "could be saved and moved; see 'pebsprobe explain qemu-no-pebs'");

    FOR_EACH_REASON(warning, &decision->warnings) {
        if (warning->code == REASON_NOT_LIVE)
            continue;
        buffer_puts(out, "\npebsprobe: warning:");
        append_reason(warning, out);
    }
    buffer_puts(out, "\n");
}
