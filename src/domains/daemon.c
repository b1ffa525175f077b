/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domains/daemon.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "config.h"

#define START_TIME_FIELD 22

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

/* libvirt's own PID file is right with and without systemd. One that is stale names another
 * program. */
static bool examine(const char *name, struct libvirt_daemon *daemon)
{
    AUTO_BUFFER text = { 0 };
    struct error error;
    char path[64], expected[32];
    uint64_t number;

    if (file_read(text_format(path, sizeof(path), "/run/%s.pid", name), &text, &error) < 0 ||
        !text_read_number(buffer_text(&text), 10, &number))
        return false;

    pid_t pid = (pid_t)number;
    if (!read_proc(pid, "stat", &text) ||
        !strstr(text.data, text_format(expected, sizeof(expected), " (%s) ", name)))
        return false;

    *daemon = (struct libvirt_daemon){ .pid = pid, .name = name, .started = start_time(text.data) };
    if (read_proc(pid, "maps", &text))
        daemon->has_shim = state_of(strstr(text.data, strrchr(SHIM_PATH, '/')));
    if (read_proc(pid, "attr/apparmor/current", &text) || read_proc(pid, "attr/current", &text))
        text_format(daemon->label, sizeof(daemon->label), "%.*s", (int)strcspn(text.data, "\n"),
                    text.data);
    return true;
}

struct libvirt_daemon libvirt_daemon_find(void)
{
    struct libvirt_daemon daemon = { 0 };

    if (!examine("libvirtd", &daemon))
        examine("virtqemud", &daemon);
    return daemon;
}
