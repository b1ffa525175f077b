/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "hook/lock-holders.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "hook/triage.h"
#include "platform/libvirt/inspect.h"
#include "platform/libvirt/protocol.h"
#include "policy/rules-memory.h"

#define STATUS_DIRECTORY "/run/libvirt/qemu"

/* libvirt writes the status file as soon as QEMU runs. This only clears up after its crash. */
#define CLAIM_LIFETIME_SECONDS 120

static bool claim_stands(const char *path)
{
    char status[PATH_MAX];
    struct stat claim;

    snprintf(status, sizeof(status), STATUS_DIRECTORY "%s", strrchr(path, '/'));
    return access(status, F_OK) < 0 && stat(path, &claim) == 0 &&
           time(NULL) - claim.st_mtime <= CLAIM_LIFETIME_SECONDS;
}

static int add_files(const char *directory, const char *own_file, bool (*counts)(const char *path),
                     struct buffer *holders)
{
    CLEANUP(globfree) glob_t found = { 0 };
    char pattern[64];

    int r = glob(text_format(pattern, sizeof(pattern), "%s/*.xml", directory), GLOB_PERIOD, NULL,
                 &found);
    if (r == GLOB_NOSPACE)
        return -ENOMEM;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        AUTO_BUFFER xml = { 0 };
        struct error error;

        if (text_equal(basename(path), own_file) || (counts && !counts(path)))
            continue;
        r = file_read(path, &xml, &error);
        if (r < 0 && r != -ENOENT)
            return r;
        if (triage_might_lock(buffer_text(&xml)))
            buffer_append(holders, xml.data, strlen(xml.data) + 1);
    }
    return buffer_status(holders);
}

int lock_holders_collect(const char *name, const struct buffer *claim, struct buffer *holders)
{
    char file[NAME_MAX + 1];

    /* A session daemon's guests are one user's, and are held against the limit one by one. */
    if (geteuid() != 0)
        return 0;
    if (strchr(name, '/') || snprintf(file, sizeof(file), "%s.xml", name) > NAME_MAX)
        return -EINVAL;
    if (mkdir(CLAIM_DIRECTORY, 0700) < 0 && errno != EEXIST)
        return -errno;

    /* Of two guests that start at once, the second sees the first. */
    AUTO_CLOSE int directory = open(CLAIM_DIRECTORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0 || flock(directory, LOCK_EX) < 0)
        return -errno;

    /* In this order, a guest that gets its status file meanwhile is not missed. */
    int r = add_files(CLAIM_DIRECTORY, file, claim_stands, holders)
                ?: add_files(STATUS_DIRECTORY, file, NULL, holders);
    if (r < 0 || !claim)
        return r;

    AUTO_CLOSE int fd = openat(directory, file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return fd < 0 ? -errno : file_write_all(fd, claim->data, claim->size);
}

void lock_holders_count(const struct buffer *holders, struct context *context)
{
    for (size_t at = 0; at < holders->size; at += strlen(holders->data + at) + 1) {
        const struct buffer xml = { holders->data + at, strlen(holders->data + at) };
        CLEANUP(domain_clear) struct domain domain = { 0 };
        struct guest guest;
        struct error error;

        if (domain_parse("a running guest", &xml, &domain, &error) < 0)
            continue;
        domain_inspect(&domain, &guest);
        if (guest.locked)
            policy_count_lock(&context->policy, context->host.class, &guest, lock_size(&guest));
    }
}
