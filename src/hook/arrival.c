/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "hook/arrival.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/stamp.h"

#define NOTE_LIFETIME_SECONDS 120

struct note {
    int64_t arrival, time;
    uint64_t definition; /* a stamp of libvirt's file for the domain */
};

static int open_directory(void)
{
    char path[64] = "/run/pebsprobe-arrivals";

    if (geteuid() != 0)
        snprintf(path, sizeof(path), "/run/user/%u/pebsprobe-arrivals", geteuid());
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return -errno;

    int fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static struct note make_note(const char *name, enum arrival arrival)
{
    const struct passwd *user = geteuid() == 0 ? NULL : getpwuid(geteuid());
    struct timespec now;
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s/libvirt/qemu/%s.xml", user ? user->pw_dir : "",
             user ? ".config" : "etc", name);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (struct note){ arrival, now.tv_sec, stamp_file(STAMP_START, path) };
}

/* libvirt allows no slash in a name. The prefix takes care of "." and "..". */
static bool note_name(const char *name, char out[static NAME_MAX + 1])
{
    return !strchr(name, '/') && snprintf(out, NAME_MAX + 1, "_%s", name) <= NAME_MAX;
}

bool arrival_finds_running(const char *name)
{
    char path[PATH_MAX];

    if (geteuid() == 0)
        snprintf(path, sizeof(path), "/run/libvirt/qemu/%s.pid", name);
    else
        snprintf(path, sizeof(path), "/run/user/%u/libvirt/qemu/run/%s.pid", geteuid(), name);
    return access(path, F_OK) == 0;
}

int arrival_note(const char *name, enum arrival arrival)
{
    const struct note note = make_note(name, arrival);
    char file[NAME_MAX + 1];

    if (!note_name(name, file))
        return -EINVAL;

    AUTO_CLOSE int directory = open_directory();
    if (directory < 0)
        return directory;

    AUTO_CLOSE int fd = openat(directory, file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return fd < 0 ? -errno : file_write_all(fd, &note, sizeof(note));
}

enum arrival arrival_take(const char *name)
{
    char file[NAME_MAX + 1];
    struct note note;

    AUTO_CLOSE int directory = open_directory();
    AUTO_CLOSE int fd = directory >= 0 && note_name(name, file)
                            ? openat(directory, file, O_RDONLY | O_CLOEXEC)
                            : -1;
    if (fd < 0)
        return ARRIVAL_BOOT;
    unlinkat(directory, file, 0);
    if (read(fd, &note, sizeof(note)) != sizeof(note))
        return ARRIVAL_BOOT;

    const struct note now = make_note(name, ARRIVAL_BOOT);
    if (now.time - note.time > NOTE_LIFETIME_SECONDS)
        return ARRIVAL_BOOT;
    if (note.arrival == ARRIVAL_RESTORE)
        return ARRIVAL_RESTORE;
    return now.definition == note.definition ? ARRIVAL_LIVE_MIGRATION : ARRIVAL_BOOT;
}
