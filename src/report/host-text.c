/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/host-text.h"

#include "base/text.h"
#include "report/jobs.h"

void report_write_reason(const struct reason *reason, struct buffer *out)
{
    char text[640];

    buffer_puts(out, "  ");
    screen_wrap(
        out, 2, 2,
        text_format(text, sizeof(text), "%s [%s]", REASON_MESSAGE(reason), reason_id(reason)));
    buffer_puts(out, "  Fix: ");
    screen_wrap(out, 7, 7, reason_fix(reason));
}

void report_write_answer(const char *name, const struct answer *answer, struct buffer *out)
{
    buffer_printf(out, "%s: %s%s%s (%s)\n", name, screen_colour(answer->state),
                  state_names[answer->state], screen_plain(), answer_basis(answer));
    FOR_EACH_REASON(reason, &answer->reasons)
        report_write_reason(reason, out);
}

void report_write_jobs(const struct job_answer jobs[static JOB_COUNT], const char *earlier_fix,
                       struct buffer *out)
{
    struct job_group groups[JOB_COUNT];
    size_t count = jobs_group(jobs, groups);
    char text[700];

    for (const struct job_group *group = groups; group < groups + count; group++) {
        buffer_printf(out, "%s%s:%s ", screen_colour(group->state), group->heading, screen_plain());
        screen_wrap(out, strlen(group->heading) + 2, 2,
                    group->fix
                        ? text_format(text, sizeof(text), "%s [%s]", group->names, group->reasons)
                        : group->names);
        if (!group->fix)
            continue;
        buffer_puts(out, "  Fix: ");
        screen_wrap(out, 7, 7, text_equal(group->fix, earlier_fix) ? "As above." : group->fix);
    }
}

static void write_host(const struct verdict *verdict, struct buffer *out)
{
    char text[400], source[64];

    if (verdict->origin != ORIGIN_RECORDED)
        text_format(source, sizeof(source), "%s %s", origin_names[verdict->origin],
                    source_names[verdict->source]);
    else
        text_format(source, sizeof(source), "%s", source_names[verdict->source]);

    screen_wrap(out, 0, 2,
                text_format(text, sizeof(text), "Host: %s, %s%s, kernel %s (%s)", verdict->cpu,
                            host_class_names[verdict->class], verdict->unsafe ? ", unsafe" : "",
                            *verdict->kernel ? verdict->kernel : "unknown", source));
}

static void write_capabilities(const struct verdict *verdict, enum state state, struct buffer *out)
{
    AUTO_BUFFER names = { 0 };

    FOR_EACH_CAPABILITY(capability)
        if (verdict->capability[capability].state == state)
            buffer_printf(&names, "%s%s", names.size ? ", " : "", capability_names[capability]);
    if (state != STATE_NO && verdict->host_pebs_via_pt.state == state)
        buffer_printf(&names, "%spebs-via-pt for the host itself", names.size ? ", " : "");
    if (names.size) {
        buffer_printf(out, "  %s: ", state_names[state]);
        screen_wrap(out, strlen(state_names[state]) + 4, 4, names.data);
    }
    out->failed |= names.failed;
}

/* By id, so that the report stays on one screen. */
static void write_warnings(const struct reasons *warnings, struct buffer *out)
{
    AUTO_BUFFER ids = { 0 };

    FOR_EACH_REASON(warning, warnings)
        buffer_printf(&ids, "%s%s", ids.size ? ", " : "", reason_id(warning));
    if (ids.size) {
        buffer_printf(out, "  %swarnings:%s ", screen_colour(STATE_UNKNOWN), screen_plain());
        screen_wrap(out, 12, 4, ids.data);
    }
    out->failed |= ids.failed;
}

void report_write_text(const struct verdict *verdict, struct buffer *out)
{
    const struct answer *pebs = &verdict->capability[CAPABILITY_PEBS];

    buffer_printf(out, "%sPEBS for guests: %s%s%s (%s)", screen_bold(), screen_colour(pebs->state),
                  state_names[pebs->state], screen_plain(), answer_basis(pebs));
    if (pebs->state == STATE_YES)
        buffer_printf(out, ", and %zu of %d common jobs work", jobs_count_working(verdict->job),
                      JOB_COUNT);
    buffer_puts(out, "\n");
    if (pebs->reasons.count)
        report_write_reason(&pebs->reasons.item[0], out);
    else
        buffer_puts(out, "  Add <feature policy='require' name='pebs'/> to a domain's <cpu>.\n");

    buffer_puts(out, "\n");
    report_write_jobs(verdict->job, pebs->reasons.count ? reason_fix(pebs->reasons.item) : NULL,
                      out);

    buffer_puts(out, "\n");
    write_host(verdict, out);
    write_capabilities(verdict, STATE_YES, out);
    write_capabilities(verdict, STATE_UNKNOWN, out);
    write_capabilities(verdict, STATE_NO, out);
    write_warnings(&verdict->warnings, out);
    buffer_puts(out, "For more, run 'pebsprobe check JOB' or 'pebsprobe explain REASON'.\n");
}
