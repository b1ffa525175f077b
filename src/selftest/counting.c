/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "selftest/counting.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "selftest/event.h"
#include "selftest/workload.h"

#define ITERATIONS UINT64_C(50000)
#define MISSES UINT64_C(2000)

#define FRONTEND_RETIRED 0x01c6
#define FRONTEND_RETIRED_REDWOOD_COVE 0x03c6
#define FRONTEND_L1I_MISS 0x12
#define SLOTS 0x0400
#define FIRST_METRIC 0x8000 /* retiring, then bad speculation, the front end and the back end */

static _Alignas(WORKLOAD_BYTES) char memory[WORKLOAD_BYTES];

static int count(const struct event *leader, void (*loop)(uint64_t, const char *),
                 uint64_t iterations, void *counts, size_t size)
{
    ioctl(leader->fd, PERF_EVENT_IOC_RESET, 0);
    ioctl(leader->fd, PERF_EVENT_IOC_ENABLE, 0);
    loop(iterations, memory);
    ioctl(leader->fd, PERF_EVENT_IOC_DISABLE, 0);
    return read(leader->fd, counts, size) < 0 ? -errno : 0;
}

int count_instructions(struct observation *observation)
{
    CLEANUP(event_close) struct event event = EVENT_NONE;
    const uint64_t expected = ITERATIONS * WORKLOAD_INSTRUCTIONS;

    int r = event_open(&event,
                       (struct perf_event_attr){ .type = PERF_TYPE_HARDWARE,
                                                 .config = PERF_COUNT_HW_INSTRUCTIONS },
                       NULL);
    if (r == 0)
        r = count(&event, workload_run, ITERATIONS, &observation->seen, sizeof(observation->seen));
    if (observation->seen >= expected && observation->seen < expected + expected / 4)
        observation->right = observation->seen;
    return r;
}

/* Prefetching makes the number inexact, so a loop without misses serves as the control. */
static int count_misses(struct perf_event_attr attributes, struct observation *observation)
{
    CLEANUP(event_close) struct event event = EVENT_NONE;
    uint64_t control = 0;

    int r = event_open(&event, attributes, NULL);
    if (r == 0)
        r = count(&event, workload_run, MISSES, &control, sizeof(control));
    if (r == 0)
        r = count(&event, workload_miss, MISSES, &observation->seen, sizeof(observation->seen));
    if (observation->seen >= MISSES / 2 && control < MISSES / 4)
        observation->right = observation->seen;
    return r;
}

/* For LLC-loads the kernel picks the off-core event and its value. */
int count_offcore_reads(struct observation *observation)
{
    return count_misses(
        (struct perf_event_attr){ .type = PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_LL },
        observation);
}

int count_frontend_misses(const char *pmu_name, struct observation *observation)
{
    bool redwood_cove =
        text_after(pmu_name, "granite_rapids") || text_after(pmu_name, "meteorlake");

    return count_misses((struct perf_event_attr){ .type = PERF_TYPE_RAW,
                                                  .config = redwood_cove
                                                                ? FRONTEND_RETIRED_REDWOOD_COVE
                                                                : FRONTEND_RETIRED,
                                                  .config1 = FRONTEND_L1I_MISS },
                        observation);
}

/* The four metrics add up to the slots, and the loop's instructions are among those that retire. */
int count_topdown_slots(struct observation *observation)
{
    CLEANUP(event_close) struct event slots = EVENT_NONE;
    struct event metrics[] = { EVENT_NONE, EVENT_NONE, EVENT_NONE, EVENT_NONE };
    struct {
        uint64_t events, slots, metrics[4];
    } group = { 0 };
    uint64_t config = FIRST_METRIC, sum = 0;

    int r =
        event_open(&slots,
                   (struct perf_event_attr){
                       .type = PERF_TYPE_RAW, .config = SLOTS, .read_format = PERF_FORMAT_GROUP },
                   NULL);
    FOR_EACH(metric, metrics) {
        if (r == 0)
            r = event_open(metric,
                           (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = config },
                           &slots);
        config += 0x100;
    }
    if (r == 0)
        r = count(&slots, workload_run, ITERATIONS, &group, sizeof(group));
    FOR_EACH(metric, metrics)
        event_close(metric);

    FOR_EACH(part, group.metrics)
        sum += *part;
    observation->seen = group.slots;
    if (sum > group.slots - group.slots / 10 && sum < group.slots + group.slots / 10 &&
        group.metrics[0] >= ITERATIONS * WORKLOAD_INSTRUCTIONS / 2)
        observation->right = group.slots;
    return r;
}
