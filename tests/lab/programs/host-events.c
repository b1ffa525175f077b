/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host-events.h"

#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_EVENTS 64
#define MAX_ATTEMPTS 100

static int events[MAX_EVENTS];
static size_t count;
static const int *last_leaders;

static size_t cpus(void)
{
    static size_t online;

    if (!online)
        online = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    return online;
}

static void open_on_each_cpu(struct perf_event_attr attributes, const int *leaders)
{
    attributes.size = sizeof(attributes);
    attributes.type = PERF_TYPE_RAW;
    attributes.pinned = !leaders;
    for (size_t cpu = 0; cpu < cpus(); cpu++) {
        int fd =
            (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, leaders ? leaders[cpu] : -1, 0);

        if (fd < 0 || count == MAX_EVENTS)
            err(EXIT_FAILURE, "perf_event_open");
        events[count++] = fd;
    }
}

int host_event_open(struct perf_event_attr attributes)
{
    last_leaders = &events[count];
    open_on_each_cpu(attributes, NULL);
    return events[count - 1];
}

void host_event_join(struct perf_event_attr attributes)
{
    open_on_each_cpu(attributes, last_leaders);
}

static void add_counts(size_t cpu, int64_t *sums, int sign)
{
    for (size_t i = 0; i < count; i++) {
        int64_t value;

        if (read(events[i], &value, sizeof(value)) != sizeof(value))
            errx(EXIT_FAILURE, "a host event has lost its counter");
        if (i % cpus() == cpu)
            sums[i / cpus()] += sign * value;
    }
}

static long task_switches(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* The events count every process, so only a time in which we had one CPU to ourselves will do. */
static bool count_undisturbed(unsigned long misses, int64_t *sums)
{
    long switches = task_switches();
    size_t cpu = (size_t)sched_getcpu();

    memset(sums, 0, count * sizeof(*sums));
    add_counts(cpu, sums, -1);
    __asm__ volatile(".balign 64; 1: clflush 1b(%%rip); mov 1b(%%rip), %%eax; dec %0; jnz 1b"
                     : "+r"(misses)
                     :
                     : "rax");
    add_counts(cpu, sums, 1);
    return switches == task_switches();
}

void host_events_count_misses(unsigned long misses)
{
    int64_t sums[MAX_EVENTS];

    for (int attempt = 1; !count_undisturbed(misses, sums); attempt++)
        if (attempt == MAX_ATTEMPTS)
            errx(EXIT_FAILURE, "every attempt to count was preempted");
    for (size_t i = 0; i < count / cpus(); i++)
        printf("%s%" PRId64, i ? ", " : "[", sums[i]);
    puts("]");
}

unsigned host_free_counters(unsigned long event)
{
    struct perf_event_attr attributes = { .size = sizeof(attributes),
                                          .type = PERF_TYPE_RAW,
                                          .config = event,
                                          .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING };
    int group[MAX_EVENTS];
    unsigned opened = 0, running = 0;

    while (running == opened && opened < MAX_EVENTS) {
        struct {
            uint64_t count, time_running;
        } value;
        int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, opened ? group[0] : -1, 0);

        /* Perf refuses a group that the CPU could never run. */
        if (fd < 0)
            break;
        group[opened++] = fd;
        if (read(fd, &value, sizeof(value)) != sizeof(value))
            err(EXIT_FAILURE, "a host event");
        running += value.time_running > 0;
    }
    while (opened > 0)
        close(group[--opened]);
    return running;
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
