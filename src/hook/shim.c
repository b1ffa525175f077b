/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Preloaded into libvirtd or virtqemud, this supplies the "define" hook that libvirt lacks. It
 * wraps the four public calls that take new domain XML, decides nothing and parses nothing. It
 * also supplies the "restore" hook that a revert to a snapshot lacks. shim-start.c has the starts.
 *
 * If the worker is broken the XML goes on unchanged, and libvirt then refuses to start the domain
 * with "unknown CPU feature: pebs".
 */
#include "hook/shim.h"

#include <libvirt/virterror.h>
#include <stdio.h>

#include "base/file.h"
#include "config.h"
#include "hook/triage.h"

typedef void report_function(int domain, int code, const char *file, const char *function,
                             size_t line, const char *format, ...);

static const char *base_name(const char *path, size_t size)
{
    const char *slash = memrchr(path, '/', size);

    return slash ? slash + 1 : path;
}

/* libvirt hands LD_PRELOAD on to QEMU and its other children. Other libraries stay in it. */
__attribute__((constructor)) static void leave_preload(void)
{
    static const char anchor;
    const char *list = getenv("LD_PRELOAD");
    AUTO_BUFFER others = { 0 };
    Dl_info self;

    if (!list || !dladdr(&anchor, &self))
        return;

    const char *own = base_name(self.dli_fname, strlen(self.dli_fname));
    for (const char *end; *(list += strspn(list, ": ")); list = end) {
        end = list + strcspn(list, ": ");

        const char *name = base_name(list, (size_t)(end - list));
        if ((size_t)(end - name) != strlen(own) || strncmp(name, own, strlen(own)) != 0)
            buffer_printf(&others, "%s%.*s", others.size ? ":" : "", (int)(end - list), list);
    }
    if (others.size && !others.failed)
        setenv("LD_PRELOAD", others.data, 1);
    else if (!others.failed)
        unsetenv("LD_PRELOAD");
}

/* The daemon's stderr goes to the journal. syslog() would leave a socket open in it. */
static void log_line(const char *message)
{
    dprintf(STDERR_FILENO, "%s\n", message);
}

/* The function is private to libvirt. Without it the call still fails, and the log says why. */
static void report_refusal(const char *message)
{
    report_function *report = (report_function *)dlsym(RTLD_DEFAULT, "virReportErrorHelper");

    if (report)
        report(VIR_FROM_HOOK, VIR_ERR_CONFIG_UNSUPPORTED, "pebsprobe", "define", 0, "%s", message);
    else
        log_line(message);
}

bool shim_ask_worker(const char *name, const char *operation, const char *xml,
                     struct worker_reply *reply)
{
    worker_call(name, operation, xml, reply);
    if (reply->answer == WORKER_REFUSES)
        report_refusal(reply->message);
    if (reply->answer == WORKER_BROKEN)
        log_line(reply->message);
    return reply->answer != WORKER_REFUSES;
}

const char *shim_new_xml(const struct worker_reply *reply)
{
    return reply->answer == WORKER_ACCEPTS && reply->process.output.size
               ? reply->process.output.data
               : NULL;
}

/* A domain that no rule can name never waits for a worker. */
static bool policy_might_ask(const char *xml)
{
    AUTO_BUFFER policy = { 0 };
    struct error error;

    if (file_require_regular(POLICY_PATH, &error) < 0 ||
        file_read(POLICY_PATH, &policy, &error) < 0)
        return false;
    /* UTF-16 has NULs in it, and is left to the worker. */
    return strlen(buffer_text(&policy)) < policy.size ||
           triage_policy_might_ask(buffer_text(&policy), xml);
}

/*
 * Returns libvirt's own function NAME, or NULL if the domain is refused. *XML may then point into
 * REPLY.
 */
static void *intercept(const char *name, const char **xml, struct worker_reply *reply)
{
    if (*xml && (triage_might_opt_in(*xml) || policy_might_ask(*xml))) {
        if (!shim_ask_worker("-", "define", *xml, reply))
            return NULL;
        *xml = shim_new_xml(reply) ?: *xml;
    }
    return dlsym(RTLD_NEXT, name);
}

#define FORWARD(function, ...)                                                               \
    CLEANUP(worker_reply_clear) struct worker_reply reply = { 0 };                           \
    __typeof__(function) *next = (__typeof__(function) *)intercept(#function, &xml, &reply); \
    return next ? next(__VA_ARGS__) : NULL

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libvirt's names vary */

EXPORT virDomainPtr virDomainDefineXML(virConnectPtr connection, const char *xml)
{
    FORWARD(virDomainDefineXML, connection, xml);
}

EXPORT virDomainPtr virDomainDefineXMLFlags(virConnectPtr connection, const char *xml,
                                            unsigned flags)
{
    FORWARD(virDomainDefineXMLFlags, connection, xml, flags);
}

EXPORT virDomainPtr virDomainCreateXML(virConnectPtr connection, const char *xml, unsigned flags)
{
    FORWARD(virDomainCreateXML, connection, xml, flags);
}

EXPORT virDomainPtr virDomainCreateXMLWithFiles(virConnectPtr connection, const char *xml,
                                                unsigned count, int *files, unsigned flags)
{
    FORWARD(virDomainCreateXMLWithFiles, connection, xml, count, files, flags);
}

static void tell_worker(const char *name, const char *operation)
{
    CLEANUP(worker_reply_clear) struct worker_reply reply = { 0 };

    shim_ask_worker(name, operation, "", &reply);
}

EXPORT int virDomainRevertToSnapshot(virDomainSnapshotPtr snapshot, unsigned flags)
{
    AUTO_FREE char *xml = LIBVIRT(virDomainSnapshotGetXMLDesc)(snapshot, 0);
    const char *name =
        xml && triage_has_record(xml) && triage_snapshot_has_memory(xml)
            ? LIBVIRT(virDomainGetName)(LIBVIRT(virDomainSnapshotGetDomain)(snapshot))
            : NULL;

    if (name)
        tell_worker(name, "revert");

    int r = LIBVIRT(virDomainRevertToSnapshot)(snapshot, flags);
    /* The note is still there if no QEMU was started. */
    if (name)
        tell_worker(name, "reverted");
    return r;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
