/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Does the work for the hook and the shim; protocol.h says how they call it.
 *
 * The shim runs before libvirt's access checks, so the XML can come from anyone who may connect.
 * Everything that needs root, and the administrator's own files, come first. The XML is read only
 * once the privileges are gone.
 */
#include <stdio.h>

#include "base/confine.h"
#include "base/file.h"
#include "base/text.h"
#include "hook/arrival.h"
#include "hook/journal.h"
#include "hook/protocol.h"
#include "host/probe.h"
#include "policy/policy-file.h"
#include "policy/translate.h"
#include "report/decision-text.h"

enum {
    EXIT_ACCEPTED,
    EXIT_REFUSED,
    EXIT_BROKEN
};

struct job {
    const char *operation;
    struct policy policy;
    struct verdict verdict;
    struct domain domain;
    struct translation result;
};

static int accept_with(const struct buffer *xml)
{
    if ((xml && file_write_all(STDOUT_FILENO, xml->data, xml->size) < 0) ||
        file_write_all(STDOUT_FILENO, WORKER_TRAILER, strlen(WORKER_TRAILER)) < 0)
        return EXIT_BROKEN;
    return EXIT_ACCEPTED;
}

static int give_up(const char *message)
{
    fprintf(stderr, "%s\n", message);
    return EXIT_BROKEN;
}

static int conclude(const struct job *job)
{
    const struct decision *decision = &job->result.decision;
    AUTO_BUFFER message = { 0 };

    if (decision->outcome != OUTCOME_NOT_REQUESTED)
        journal_decision(job->operation, &job->domain, &job->verdict, decision);
    if (decision->outcome != OUTCOME_REFUSED)
        return accept_with(&job->result.xml);

    decision_describe(decision, job->domain.name, SYNTAX_XML, &message);
    fprintf(stderr, WORKER_PREFIX "%s\n", buffer_text(&message));
    return EXIT_REFUSED;
}

static int decide(struct job *job, const char *name)
{
    bool defining = text_equal(job->operation, "define");
    enum arrival arrival = defining ? ARRIVAL_BOOT : arrival_take(name);
    AUTO_BUFFER xml = { 0 };
    struct facts facts;
    struct error error;

    /* A broken policy is for the decision to deal with, once the domain proves to be ours. */
    policy_load(NULL, &job->policy);
    if (!defining || policy_load_capture(&job->policy, &facts) <= 0)
        probe_host(&facts);
    verdict_decide(&facts, &job->verdict);
    if (!defining)
        job->verdict.memory_held = probe_memory_held();

    int r = confine_process();
    if (r < 0) {
        error_format(&error, "cannot drop privileges: %s", strerror(-r));
        return give_up(error.message);
    }

    job->domain.document.always_utf8 = true;
    r = file_read("-", &xml, &error);
    if (r == 0)
        r = domain_parse("domain XML", &xml, &job->domain, &error);
    if (r == 0 && defining)
        r = domain_translate(&job->domain, &job->verdict, &job->policy, &job->result, &error);
    else if (r == 0)
        domain_check_start(&job->domain, &job->verdict, &job->policy, arrival,
                           &job->result.decision);

    /* The parser's message can quote the XML, and ours would be logged. libvirt has its own. */
    if (r == -EINVAL)
        return defining ? accept_with(NULL) : give_up("the domain XML cannot be parsed");
    return r < 0 ? give_up(error.message) : conclude(job);
}

static int note_arrival(const char *name, enum arrival arrival)
{
    int r = arrival_note(name, arrival);

    if (r < 0)
        journal_trouble(name, "Cannot note the migration or restore", r);
    return accept_with(NULL);
}

int main(int argc, char **argv)
{
    static struct job job;

    job.operation = argc >= 3 ? argv[2] : "";
    if (text_equal(job.operation, "migrate"))
        return note_arrival(argv[1], ARRIVAL_LIVE_MIGRATION);
    if (text_equal(job.operation, "restore"))
        return note_arrival(argv[1], ARRIVAL_RESTORE);
    if (!text_equal(job.operation, "define") && !text_equal(job.operation, "prepare"))
        return give_up("usage: pebsprobe-worker NAME define|prepare|migrate|restore < XML");

    /* Exit handlers would run confined, and have nothing left to do. */
    _exit(decide(&job, argv[1]));
}
