/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/jobs.h"

#include "base/text.h"
#include "report/screen.h"

static void append_item(char *list, size_t size, const char *item)
{
    size_t used = strlen(list);

    text_format(list + used, size - used, "%s%s", used ? ", " : "", item);
}

static bool is_alike(const struct job_answer *a, const struct job_answer *b)
{
    return a->state == b->state && (a->state == STATE_YES || text_equal(a->fix, b->fix));
}

static struct job_group gather(const struct job_answer jobs[static JOB_COUNT],
                               const struct job_answer *like, bool taken[static JOB_COUNT])
{
    static const char *const headings[STATE_COUNT] = {
        [STATE_YES] = "Works", [STATE_NO] = "Does not work", [STATE_UNKNOWN] = "Not known"
    };
    struct job_group group = { like->state, headings[like->state],
                               .fix = like->state == STATE_YES ? NULL : like->fix };
    bool named[REASON_COUNT] = { 0 };

    FOR_EACH_JOB(job) {
        if (!is_alike(&jobs[job], like))
            continue;
        taken[job] = true;
        append_item(group.names, sizeof(group.names), job_definitions[job].name);
        if (group.fix && !named[jobs[job].reason])
            append_item(group.reasons, sizeof(group.reasons),
                        reason_definitions[jobs[job].reason].id);
        named[jobs[job].reason] = true;
    }
    return group;
}

size_t jobs_group(const struct job_answer jobs[static JOB_COUNT],
                  struct job_group groups[static JOB_COUNT])
{
    bool taken[JOB_COUNT] = { 0 };
    size_t count = 0;

    if (jobs_count_working(jobs))
        groups[count++] = gather(jobs, &(struct job_answer){ STATE_YES }, taken);
    FOR_EACH_JOB(job)
        if (!taken[job])
            groups[count++] = gather(jobs, &jobs[job], taken);
    return count;
}

void report_add_jobs(struct json_builder *json, json_object *parent, const struct job_answer *jobs)
{
    if (!jobs) {
        json_add_string(json, parent, "jobs", NULL);
        return;
    }

    json_object *all = json_add_object(json, parent, "jobs");
    FOR_EACH_JOB(job) {
        json_object *item = json_add_object(json, all, job_definitions[job].id);
        bool works = jobs[job].state == STATE_YES;

        json_add_string(json, item, "command", job_definitions[job].command);
        json_add_string(json, item, "state", state_names[jobs[job].state]);
        json_add_string(json, item, "reason",
                        works ? NULL : reason_definitions[jobs[job].reason].id);
        json_add_string(json, item, "fix", works ? NULL : jobs[job].fix);
    }
}

void jobs_write_names(struct buffer *out)
{
    AUTO_BUFFER names = { 0 };

    buffer_puts(&names, "Capabilities:");
    FOR_EACH(name, capability_names)
        buffer_printf(&names, " %s", *name);
    screen_wrap(out, 0, 2, buffer_text(&names));
    buffer_truncate(&names, 0);
    buffer_puts(&names, "Jobs:");
    FOR_EACH(job, job_definitions)
        buffer_printf(&names, " %s", job->id);
    screen_wrap(out, 0, 2, buffer_text(&names));
}
