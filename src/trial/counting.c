/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/counting.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MISSES UINT64_C(2000)

int count_loop(const struct event *leader, void (*loop)(uint64_t, const char *),
               uint64_t iterations, void *counts, size_t size)
{
    ioctl(leader->fd, PERF_EVENT_IOC_RESET, 0);
    ioctl(leader->fd, PERF_EVENT_IOC_ENABLE, 0);
    loop(iterations, workload_memory);
    ioctl(leader->fd, PERF_EVENT_IOC_DISABLE, 0);
    return read(leader->fd, counts, size) < 0 ? -errno : 0;
}

/* Prefetching makes the number inexact, so a loop without misses serves as the control. */
int count_misses(struct perf_event_attr attributes, struct observation *observation)
{
    CLEANUP(event_close) struct event event = EVENT_NONE;
    uint64_t control = 0;

    int r = event_open(&event, attributes, NULL);
    if (r == 0)
        r = count_loop(&event, workload_run, MISSES, &control, sizeof(control));
    if (r == 0)
        r = count_loop(&event, workload_miss, MISSES, &observation->seen,
                       sizeof(observation->seen));
    if (observation->seen >= MISSES / 2 && control < MISSES / 4)
        observation->right = observation->seen;
    return r;
}
