/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Does the work for the hook and the shim; protocol.h says how they call it.
 *
 * The shim runs before libvirt's access checks, so the XML can come from anyone who may connect.
 * Everything that needs root, and the administrator's own files, come first. The XML is parsed only
 * once the privileges are gone.
 */
#include <stdio.h>

#include "base/confine.h"
#include "base/file.h"
#include "base/text.h"
#include "hook/arrival.h"
#include "hook/journal.h"
#include "hook/lock-holders.h"
#include "platform/libvirt/protocol.h"
#include "policy/context.h"
#include "policy/translate.h"
#include "report/decision-text.h"

enum {
    EXIT_ACCEPTED,
    EXIT_REFUSED,
    EXIT_BROKEN
};

struct task {
    const char *operation;
    struct context context;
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

static int give_up_at(const char *what, int code)
{
    fprintf(stderr, "cannot %s: %s\n", what, strerror(-code));
    return EXIT_BROKEN;
}

static int conclude(const struct task *task)
{
    const struct decision *decision = &task->result.decision;
    AUTO_BUFFER message = { 0 };

    if (decision->outcome != OUTCOME_NOT_REQUESTED)
        journal_decision(task->operation, &task->domain, &task->context.host, decision);
    if (decision->outcome != OUTCOME_REFUSED)
        return accept_with(&task->result.xml);

    decision_describe(decision, task->domain.name, SYNTAX_XML, &message);
    fprintf(stderr, WORKER_PREFIX "%s\n", buffer_text(&message));
    return EXIT_REFUSED;
}

/*
 * The hook's "prepare" follows, and tells of a domain that starts as it is stored. But libvirt
 * never gets that far if the emulator is gone.
 */
static int conclude_start(const struct task *task)
{
    const struct decision *decision = &task->result.decision;
    bool lacks_qemu =
        decision->outcome == OUTCOME_REFUSED && reasons_contain(&decision->reasons, REASON_NO_QEMU);

    return task->result.xml.size || lacks_qemu ? conclude(task) : accept_with(NULL);
}

static int decide(struct task *task, const char *name)
{
    bool defining = text_equal(task->operation, "define");
    bool starting = text_equal(task->operation, "start");
    enum arrival arrival = defining || starting ? ARRIVAL_BOOT : arrival_take(name);
    AUTO_BUFFER xml = { 0 }, holders = { 0 };
    struct error error;

    context_load(&(struct context_options){ defining ? CONTEXT_DEFINE : CONTEXT_START },
                 &task->context, &error);

    /* To claim its share of a lock limit takes root, and a copy of the XML that libvirt has
     * written. */
    bool has_limit = !defining && policy_has_lock_limit(&task->context.policy);
    bool claims = has_limit && !starting;

    if (claims && file_read("-", &xml, &error) < 0)
        return give_up(error.message);

    int r = has_limit ? lock_holders_collect(name, claims ? &xml : NULL, &holders) : 0;
    if (r < 0)
        return give_up_at("count the guests' locked memory", r);
    r = confine_process();
    if (r < 0)
        return give_up_at("drop privileges", r);
    if (!claims && file_read("-", &xml, &error) < 0)
        return give_up(error.message);

    lock_holders_count(&holders, &task->context);
    task->domain.document.always_utf8 = true;
    r = domain_parse("domain XML", &xml, &task->domain, &error);
    if (r == 0 && defining)
        r = domain_translate(&task->domain, &task->context.host, &task->context.policy,
                             &task->result, &error);
    else if (r == 0 && starting)
        r = domain_translate_for_boot(&task->domain, &task->context.host, &task->context.policy,
                                      &task->result, &error);
    else if (r == 0)
        domain_check_start(&task->domain, &task->context.host, &task->context.policy, arrival,
                           &task->result.decision);

    /* The parser's message can quote the XML, and ours would be logged. libvirt has its own. */
    if (r == -EINVAL)
        return defining || starting ? accept_with(NULL)
                                    : give_up("the domain XML cannot be parsed");
    if (r < 0)
        return give_up(error.message);
    return starting ? conclude_start(task) : conclude(task);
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
    static struct task task;

    task.operation = argc >= 3 ? argv[2] : "";
    /* libvirt is about to refuse these two, and the note would be taken for the next boot's. */
    if ((text_equal(task.operation, "migrate") || text_equal(task.operation, "restore")) &&
        arrival_finds_running(argv[1]))
        return accept_with(NULL);
    if (text_equal(task.operation, "migrate"))
        return note_arrival(argv[1], ARRIVAL_LIVE_MIGRATION);
    if (text_equal(task.operation, "restore") || text_equal(task.operation, "revert"))
        return note_arrival(argv[1], ARRIVAL_RESTORE);
    if (text_equal(task.operation, "reverted")) {
        arrival_take(argv[1]);
        return accept_with(NULL);
    }
    if (!text_equal(task.operation, "define") && !text_equal(task.operation, "start") &&
        !text_equal(task.operation, "prepare"))
        return give_up("usage: pebsprobe-worker NAME "
                       "define|start|prepare|migrate|restore|revert|reverted < XML");

    /* Exit handlers would run confined, and have nothing left to do. */
    _exit(decide(&task, argv[1]));
}
