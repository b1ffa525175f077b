/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The libvirt hook. It runs for every guest on the host, and if it fails when libvirtd restarts,
 * that guest is killed. So it needs only libc, and does as little as it can.
 *
 *   pebsprobe-hook NAME OPERATION SUB-OPERATION EXTRA < XML
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

#include "base/file.h"
#include "config.h"
#include "hook/triage.h"
#include "platform/libvirt/protocol.h"

static bool is_checked(const char *operation)
{
    return strcmp(operation, "prepare") == 0 || strcmp(operation, "migrate") == 0 ||
           strcmp(operation, "restore") == 0;
}

/* syslog() would wait for a log that nobody reads, and the guest's start with it. */
static void log_error(const char *message)
{
    static const struct sockaddr_un log = { AF_UNIX, "/dev/log" };
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd >= 0 && connect(fd, (const struct sockaddr *)&log, sizeof(log)) == 0)
        dprintf(fd, "<%d>pebsprobe-hook: %s", LOG_DAEMON | LOG_ERR, message);
}

/* The program that a running guest needs beside it, or NULL. */
static const char *find_companion(const char *operation)
{
    bool has_started = strcmp(operation, "started") == 0;
    AUTO_BUFFER xml = { 0 };

    if ((!has_started && strcmp(operation, "reconnect") != 0) || geteuid() != 0)
        return NULL;
    file_read_descriptor(STDIN_FILENO, &xml);
    if (!triage_has_record(buffer_text(&xml)))
        return NULL;
    if (triage_has_pebs_property(xml.data))
        return has_started ? NOTE_POOL_PATH : NULL;
    return triage_might_get_pebs(xml.data) ? RENEW_PATH : NULL;
}

/* It outlives us, and holds nothing that libvirt waits on. If it fails, the guest runs on. */
static void start_companion(const char *program, char *name)
{
    if (!program || fork() != 0)
        return;

    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (dup2(null, fd) < 0)
            _exit(EXIT_FAILURE);
    closefrom(STDERR_FILENO + 1);
    setsid();
    execl(program, program, name, NULL);
    _exit(EXIT_FAILURE);
}

static void drop_claim(const char *name)
{
    char path[PATH_MAX];

    if (!strchr(name, '/') && snprintf(path, sizeof(path), CLAIM_DIRECTORY "/%s.xml", name) > 0)
        unlink(path);
}

int main(int argc, char **argv)
{
    AUTO_BUFFER xml = { 0 };

    if (argc >= 3)
        start_companion(find_companion(argv[2]), argv[1]);
    if (argc >= 3 && strcmp(argv[2], "release") == 0)
        drop_claim(argv[1]);
    if (argc < 3 || !is_checked(argv[2]))
        return EXIT_SUCCESS;

    /* <metadata> comes early, so even a part of the XML tells whether the domain is ours. */
    int r = file_read_descriptor(STDIN_FILENO, &xml);
    if (!triage_has_record(buffer_text(&xml)))
        return EXIT_SUCCESS;

    CLEANUP(worker_reply_clear) struct worker_reply reply = { 0 };
    worker_call(argv[1], argv[2], xml.data, &reply);
    if (reply.answer == WORKER_ACCEPTS)
        return EXIT_SUCCESS;
    if (reply.answer == WORKER_REFUSES) {
        fprintf(stderr, "%s\n", reply.message);
        return EXIT_FAILURE;
    }

    /* A guest runs only after "prepare", and is harmless if it cannot get PEBS. */
    log_error(reply.message);
    if (strcmp(argv[2], "prepare") != 0 || (r == 0 && !triage_might_get_pebs(xml.data)))
        return EXIT_SUCCESS;
    fprintf(stderr,
            "%s. PEBS cannot be checked, so the guest is not started. Reinstall pebsprobe.\n",
            reply.message);
    return EXIT_FAILURE;
}
