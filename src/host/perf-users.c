/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/perf-users.h"

#include <dirent.h>
#include <errno.h>

#include "base/file.h"
#include "base/text.h"

#define PERF_EVENT_LINK "anon_inode:[perf_event]"

DEFINE_CLEANUP(directory_close, DIR, closedir)

/* Returns a negative errno if that cannot be seen. */
static int holds_perf_event(unsigned pid)
{
    char path[64], link[sizeof(PERF_EVENT_LINK)];
    CLEANUP(directory_close)
    DIR *descriptors = opendir(text_format(path, sizeof(path), "/proc/%u/fd", pid));

    if (!descriptors)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(descriptors));)
        if (readlinkat(dirfd(descriptors), entry->d_name, link, sizeof(link)) == sizeof(link) - 1 &&
            memcmp(link, PERF_EVENT_LINK, sizeof(link) - 1) == 0)
            return 1;
    return 0;
}

static void describe_process(unsigned pid, struct perf_user *user)
{
    AUTO_BUFFER name = { 0 };
    struct error error;
    char path[64];

    file_read(text_format(path, sizeof(path), "/proc/%u/comm", pid), &name, &error);
    user->pid = pid;
    text_format(user->name, sizeof(user->name), "%.*s", name.size ? (int)name.size - 1 : 0,
                buffer_text(&name));
}

struct perf_users perf_users_find(void)
{
    CLEANUP(directory_close) DIR *processes = opendir("/proc");
    struct perf_users users = { .complete = processes };

    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        uint64_t pid;

        if (!text_equal(text_read_number(entry->d_name, 10, &pid), "") || pid == (uint64_t)getpid())
            continue;

        int r = holds_perf_event((unsigned)pid);
        users.complete &= r != -EACCES;
        if (r > 0 && users.count < ARRAY_SIZE(users.item))
            describe_process((unsigned)pid, &users.item[users.count++]);
    }
    return users;
}

char *perf_users_describe(const struct perf_users *users, char out[static 256])
{
    *out = '\0';
    for (size_t i = 0; i < users->count; i++)
        text_format(out + strlen(out), 256 - strlen(out), "%s%s (%u)", i ? ", " : "",
                    users->item[i].name, users->item[i].pid);
    return out;
}
