/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/text.h"

#define NOBODY 65534
#define MEMORY_ALLOWANCE (512 * MIB)

static int become_nobody(void)
{
    if (setresgid(NOBODY, NOBODY, NOBODY) < 0)
        /* A user namespace may map no id but the one that we have. */
        return errno == EINVAL ? 0 : -errno;
    if (setgroups(0, NULL) < 0 || setresuid(NOBODY, NOBODY, NOBODY) < 0)
        return -errno;
    return 0;
}

static int drop_capabilities(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

    return syscall(SYS_capset, &header, none) < 0 ? -errno : 0;
}

/* On top of what is mapped already, which depends on the libraries. */
static void limit_memory(void)
{
    AUTO_CLOSE int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    char text[32] = "";
    uint64_t pages;

    if (fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && text_read_number(text, 10, &pages)) {
        rlim_t bytes = pages * (rlim_t)getpagesize() + MEMORY_ALLOWANCE;

        /* This fails only where a lower limit is in force. */
        setrlimit(RLIMIT_AS, &(struct rlimit){ bytes, bytes });
    }
}

int confine_process(void)
{
    closefrom(STDERR_FILENO + 1);
    limit_memory();

    int r = geteuid() == 0 ? become_nobody() : 0;
    if (r == 0)
        r = drop_capabilities();
    if (r < 0)
        return r;

    /* Domain XML can hold passwords, so no core file and no debugger. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 ||
        setrlimit(RLIMIT_NPROC, &(struct rlimit){ 0, 0 }) < 0)
        return -errno;
    return 0;
}
