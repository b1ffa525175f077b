/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/cmdline/lock-limit.h"

#include <sys/resource.h>
#include <unistd.h>

/* Root has CAP_IPC_LOCK, and so no limit. */
uint64_t lock_limit_highest(void)
{
    struct rlimit limit;

    if (geteuid() == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) < 0 || limit.rlim_max == RLIM_INFINITY)
        return 0;
    return limit.rlim_max ? limit.rlim_max : 1;
}

void lock_limit_raise(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}
