/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/host-xml.h"

#include "report/host-json.h"
#include "xml/edit.h"

_Static_assert(REPORT_SCHEMA == 1, "the skeleton below has the same number");

static xmlNode *append(struct document *report, xmlNode *parent, const char *name, const char *text)
{
    return document_insert(report, parent, POSITION_LAST, name, text);
}

static void add_reasons(struct document *report, xmlNode *parent, const char *name,
                        const struct reasons *reasons)
{
    FOR_EACH_REASON(reason, reasons) {
        xmlNode *node = append(report, parent, name, NULL);

        document_set_attribute(report, node, "id", reason_id(reason));
        append(report, node, "message", REASON_MESSAGE(reason));
        append(report, node, "fix", reason_fix(reason));
    }
}

static void set_answer(struct document *report, xmlNode *node, const struct answer *answer)
{
    document_set_attribute(report, node, "state", state_names[answer->state]);
    document_set_attribute(report, node, "basis", answer_basis(answer));
    add_reasons(report, node, "reason", &answer->reasons);
}

static void add_jobs(struct document *report, const struct job_answer *jobs)
{
    FOR_EACH_JOB(job) {
        xmlNode *node = append(report, report->root, "job", NULL);

        document_set_attribute(report, node, "id", job_definitions[job].id);
        document_set_attribute(report, node, "state", state_names[jobs[job].state]);
        if (jobs[job].state == STATE_YES)
            continue;
        document_set_attribute(report, node, "reason", reason_definitions[jobs[job].reason].id);
        append(report, node, "fix", jobs[job].fix);
    }
}

int report_write_xml(const struct verdict *verdict, struct buffer *out)
{
    static char skeleton[] = "<report schema='1'/>\n";
    CLEANUP(document_clear) struct document report = { 0 };
    struct error error;

    int r = document_parse("report", &(struct buffer){ .data = skeleton, .size = strlen(skeleton) },
                           &report, &error);
    if (r < 0)
        return r;

    xmlNode *host = append(&report, report.root, "host", NULL);
    document_set_attribute(&report, host, "class", host_class_names[verdict->class]);
    document_set_attribute(&report, host, "cpu", verdict->cpu);
    document_set_attribute(&report, host, "kernel", *verdict->kernel ? verdict->kernel : NULL);
    document_set_attribute(&report, host, "source", source_names[verdict->source]);
    document_set_attribute(&report, host, "origin", origin_names[verdict->origin]);
    document_set_attribute(&report, host, "unsafe", verdict->unsafe ? "yes" : "no");

    FOR_EACH_CAPABILITY(capability) {
        xmlNode *node = append(&report, report.root, "capability", NULL);

        document_set_attribute(&report, node, "name", capability_names[capability]);
        set_answer(&report, node, &verdict->capability[capability]);
        if (capability == CAPABILITY_PEBS_VIA_PT)
            set_answer(&report, append(&report, node, "host", NULL), &verdict->host_pebs_via_pt);
    }
    add_reasons(&report, report.root, "warning", &verdict->warnings);
    add_jobs(&report, verdict->job);
    return document_write(&report, out);
}
