/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/report-text.h"

#include "base/text.h"

void report_write_reason(const struct reason *reason, struct buffer *out)
{
    char text[640];

    buffer_puts(out, "  ");
    cli_wrap(out, 2, 2,
             text_format(text, sizeof(text), "%s [%s]", REASON_MESSAGE(reason), reason_id(reason)));
    buffer_puts(out, "  Fix: ");
    cli_wrap(out, 7, 7, reason_fix(reason));
}

static void write_row(const char *name, const struct answer *answer, struct buffer *out)
{
    buffer_printf(out, "  %-20s %s%-8s%s %s", name, cli_colour(answer->state),
                  state_names[answer->state], cli_plain(), answer_basis(answer));
    if (answer->reasons.count)
        buffer_printf(out, "%s  %s", answer->measured ? " " : "",
                      reason_id(&answer->reasons.item[0]));
    if (answer->reasons.count > 1)
        buffer_printf(out, " (+%zu)", answer->reasons.count - 1);
    buffer_puts(out, "\n");
}

static void write_host(const struct verdict *verdict, struct buffer *out)
{
    char text[400], source[64];

    if (verdict->origin != ORIGIN_RECORDED)
        text_format(source, sizeof(source), "%s %s", origin_names[verdict->origin],
                    source_names[verdict->source]);
    else
        text_format(source, sizeof(source), "%s", source_names[verdict->source]);

    cli_wrap(out, 0, 2,
             text_format(text, sizeof(text), "Host: %s, %s%s, kernel %s (%s)", verdict->cpu,
                         host_class_names[verdict->class], verdict->unsafe ? ", unsafe" : "",
                         *verdict->kernel ? verdict->kernel : "unknown", source));
}

static bool needs_a_no(const struct verdict *verdict, enum capability capability)
{
    for (enum capability needed = 0; needed < capability; needed++)
        if (capability_in(capability_with_needs(capability), needed) &&
            verdict->capability[needed].state == STATE_NO)
            return true;
    return false;
}

/* Those that only follow from another's "no" share a line, so that the report stays on one screen.
 */
static void write_capabilities(const struct verdict *verdict, struct buffer *out)
{
    AUTO_BUFFER others = { 0 };

    FOR_EACH_CAPABILITY(capability) {
        if (needs_a_no(verdict, capability))
            buffer_printf(&others, "%s %s",
                          others.size ? "," : "Therefore also no:", capability_names[capability]);
        else
            write_row(capability_names[capability], &verdict->capability[capability], out);
    }
    if (others.size) {
        buffer_puts(out, "  ");
        cli_wrap(out, 2, 4, others.data);
    }
    out->failed |= others.failed;
    write_row("pebs-via-pt, on host", &verdict->host_pebs_via_pt, out);
}

/* One in full; the rest by id, so that the report stays on one screen. */
static void write_warnings(const struct reasons *warnings, struct buffer *out)
{
    AUTO_BUFFER others = { 0 };

    if (!warnings->count)
        return;
    buffer_printf(out, "%sWarning:%s\n", cli_colour(STATE_UNKNOWN), cli_plain());
    report_write_reason(&warnings->item[0], out);

    for (size_t i = 1; i < warnings->count; i++)
        buffer_printf(&others, "%s %s", i == 1 ? "Also:" : ",", reason_id(&warnings->item[i]));
    if (others.size) {
        buffer_puts(out, "  ");
        cli_wrap(out, 2, 8, others.data);
    }
    out->failed |= others.failed;
}

void report_write_text(const struct verdict *verdict, struct buffer *out)
{
    const struct answer *pebs = &verdict->capability[CAPABILITY_PEBS];

    buffer_printf(out, "%sPEBS for guests: %s%s%s (%s)\n", cli_bold(), cli_colour(pebs->state),
                  state_names[pebs->state], cli_plain(), answer_basis(pebs));
    if (pebs->reasons.count)
        report_write_reason(&pebs->reasons.item[0], out);
    else
        buffer_puts(out, "  Add <feature policy='require' name='pebs'/> to a domain's <cpu>.\n");

    buffer_puts(out, "\n");
    write_host(verdict, out);
    write_capabilities(verdict, out);

    buffer_puts(out, "\n");
    write_warnings(&verdict->warnings, out);
    buffer_puts(out, "For more, run 'pebsprobe check CAPABILITY' or 'pebsprobe explain REASON'.\n");
}
