/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/libvirt-daemon.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "config.h"

#define START_TIME_FIELD 22

DEFINE_CLEANUP(directory_release, DIR, closedir)

static bool read_proc(pid_t pid, const char *file, struct buffer *out)
{
    struct error error;
    char path[64];

    buffer_truncate(out, 0);
    return file_read(text_format(path, sizeof(path), "/proc/%d/%s", pid, file), out, &error) == 0;
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* STAT is the text of /proc/PID/stat, whose second field may hold spaces. */
static double start_time(const char *stat)
{
    const char *field = strrchr(stat, ')');
    uint64_t ticks = 0;

    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (field)
        text_read_number(field + 1, 10, &ticks);
    return seconds_on(CLOCK_REALTIME) - seconds_on(CLOCK_BOOTTIME) +
           (double)(ticks + 1) / (double)sysconf(_SC_CLK_TCK);
}

static bool examine(pid_t pid, struct libvirt_daemon *daemon)
{
    static const char *const names[] = { "libvirtd", "virtqemud" };
    AUTO_BUFFER text = { 0 };

    if (!read_proc(pid, "comm", &text))
        return false;
    buffer_truncate(&text, strcspn(text.data, "\n"));

    /* Session daemons have the same names, and are not root's. */
    int name = TEXT_LOOKUP(names, text.data);
    if (name < 0 || !read_proc(pid, "status", &text) || !strstr(text.data, "\nUid:\t0\t") ||
        !read_proc(pid, "stat", &text))
        return false;

    *daemon = (struct libvirt_daemon){ .pid = pid,
                                       .name = names[name],
                                       .started = start_time(text.data) };
    if (read_proc(pid, "maps", &text))
        daemon->has_shim = state_of(strstr(text.data, strrchr(SHIM_PATH, '/')));
    if (read_proc(pid, "attr/apparmor/current", &text) || read_proc(pid, "attr/current", &text))
        text_format(daemon->label, sizeof(daemon->label), "%.*s", (int)strcspn(text.data, "\n"),
                    text.data);
    return true;
}

/* Both may be installed, and then systemd has the socket of only one. */
static const char *name_of_stopped_daemon(void)
{
    bool is_enabled =
        access("/etc/systemd/system/sockets.target.wants/virtqemud.socket", F_OK) == 0;
    bool is_alone =
        access("/usr/sbin/virtqemud", F_OK) == 0 && access("/usr/sbin/libvirtd", F_OK) < 0;

    return is_enabled || is_alone ? "virtqemud" : "libvirtd";
}

struct libvirt_daemon libvirt_daemon_find(void)
{
    CLEANUP(directory_release) DIR *processes = opendir("/proc");
    struct libvirt_daemon oldest = { .name = name_of_stopped_daemon() }, found;

    /* The daemon's children bear its name until they have executed something. */
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        uint64_t pid;

        if (text_read_number(entry->d_name, 10, &pid) && examine((pid_t)pid, &found) &&
            (!oldest.pid || found.started < oldest.started))
            oldest = found;
    }
    return oldest;
}
