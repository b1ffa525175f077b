/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host-events.h"

#include <err.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_EVENTS 64

static int events[MAX_EVENTS];
static size_t count;

int host_event_open(struct perf_event_attr attributes)
{
    int fd = -1;

    attributes.size = sizeof(attributes);
    attributes.type = PERF_TYPE_RAW;
    attributes.pinned = 1;
    for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
        fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, 0);
        if (fd < 0 || count == MAX_EVENTS)
            err(EXIT_FAILURE, "perf_event_open");
        events[count++] = fd;
    }
    return fd;
}

static void control_all(unsigned long request)
{
    for (size_t i = 0; i < count; i++)
        if (ioctl(events[i], request, 0) < 0)
            err(EXIT_FAILURE, "a host event");
}

void host_events_disable(void)
{
    control_all(PERF_EVENT_IOC_DISABLE);
}

void host_events_run_meanwhile(void)
{
    int status;

    if (fork() == 0) {
        usleep(1000);
        control_all(PERF_EVENT_IOC_ENABLE);
        for (volatile int branches = 0; branches < 100; branches++)
            continue;
        control_all(PERF_EVENT_IOC_DISABLE);
        _exit(EXIT_SUCCESS);
    }
    if (wait(&status) < 0 || status != 0)
        errx(EXIT_FAILURE, "the other process failed");
}
