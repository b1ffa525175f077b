/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/decision-text.h"

#include "base/text.h"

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
        REASON_NOT_CONFIGURED,    REASON_REPEATED,
    };

    FOR_EACH(code, unavoidable)
        if (reasons_contain(&decision->reasons, *code))
            return false;
    return decision->outcome == OUTCOME_REFUSED && !decision->below_lowest_tier &&
           request_wants_pebs(decision->request);
}

void decision_describe(const struct decision *decision, const char *name, const char *way_out,
                       struct buffer *out)
{
    static const char *const verbs[OUTCOME_COUNT] = {
        [OUTCOME_NOT_REQUESTED] = "not requested",
        [OUTCOME_GRANTED] = "granted",
        [OUTCOME_DEGRADED] = "not granted",
        [OUTCOME_OPTED_OUT] = "turned off",
        [OUTCOME_REFUSED] = "refused",
    };

    buffer_printf(out, "PEBS %s for '%s'", verbs[decision->outcome], PRINTABLE(name));
    if (decision->outcome == OUTCOME_DEGRADED)
        buffer_printf(out, ", degraded to the '%s' tier", tier_names[decision->tier]);
    buffer_puts(out, ".");

    FOR_EACH_REASON(reason, &decision->reasons)
        append_reason(reason, out);
    if (optional_would_help(decision))
        buffer_printf(out, " To run it without PEBS, %s.", way_out);
    FOR_EACH_REASON(warning, &decision->warnings)
        if (warning->code == REASON_NOT_LIVE)
            append_reason(warning, out);
}

size_t decision_costs(const struct decision *decision, char costs[COSTS_MAX][64])
{
    size_t count = 0;

    if (decision->tier == TIER_PEBS || (decision->tier == TIER_LBR && !decision->saveable)) {
        text_format(costs[count++], 64, "no live migration");
        text_format(costs[count++], 64, "%s",
                    decision->saveable ? "a restored guest may oops" : "no save");
    }
    if (decision->locked_bytes)
        text_format(costs[count++], 64, "%s of memory locked", SIZE_TEXT(decision->locked_bytes));
    else if (decision->tier == TIER_PEBS)
        text_format(costs[count++], 64, "its memory locked");
    return count;
}

void decision_explain(const struct decision *decision, const char *name, const char *way_out,
                      struct buffer *out)
{
    char costs[COSTS_MAX][64];
    size_t count = decision_costs(decision, costs);

    buffer_puts(out, "pebsprobe: ");
    decision_describe(decision, name, way_out, out);
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%s", i == 0 ? "\npebsprobe: this costs: " : ", ", costs[i]);

    FOR_EACH_REASON(warning, &decision->warnings) {
        if (warning->code == REASON_NOT_LIVE)
            continue;
        buffer_puts(out, "\npebsprobe: warning:");
        append_reason(warning, out);
    }
    buffer_puts(out, "\n");
}
