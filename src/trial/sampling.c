/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/sampling.h"

#include <errno.h>

#include "trial/pmu.h"
#include "trial/trace.h"

/* Bursts until there are enough samples: a working event is quick, and a silent one bounded. */
#define BURSTS_MAX 8
#define SAMPLES_WANTED 50

bool sample_is_in_loop(const struct sample *sample)
{
    return sample->ip >= (uintptr_t)workload_run && sample->ip < (uintptr_t)workload_end;
}

bool sample_is_exactly_in_loop(const struct sample *sample)
{
    return sample->exact && sample_is_in_loop(sample);
}

bool sample_is_on_the_load(const struct sample *sample)
{
    return sample->exact && sample->ip == (uintptr_t)workload_load;
}

bool sample_has_address(const struct sample *sample)
{
    uint64_t offset = sample->rest[0] - (uintptr_t)workload_memory;

    return sample_is_on_the_load(sample) && offset < sizeof(workload_memory) && offset % 64 == 0;
}

static int sample_burst(const struct sampling *sampling, struct observation *observation)
{
    CLEANUP(event_close) struct event event = EVENT_NONE, helper = EVENT_NONE;
    struct perf_event_attr attributes = sampling->attributes;
    int r = 0;

    attributes.sample_type |= PERF_SAMPLE_IP;
    if (sampling->leader)
        r = event_open(
            &helper, (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = sampling->leader },
            NULL);
    if (r == 0)
        r = event_open(&event, attributes, helper.fd < 0 ? NULL : &helper);
    if (r == 0)
        r = event_map(&event, 16, 0);

    if (r < 0)
        return r;

    workload_burst(helper.fd < 0 ? &event : &helper);
    for (const struct perf_event_header *header = NULL;
         (header = event_next_sample(&event, header));) {
        const uint64_t *fields = (const void *)(header + 1);
        const struct sample sample = { header->misc & PERF_RECORD_MISC_EXACT_IP, fields[0],
                                       fields + 1 };

        observation->seen++;
        observation->right += sampling->is_right(&sample);
    }
    return 0;
}

/* A new event for each burst: on Sapphire Rapids, stock KVM loses one that resumes near its
 * overflow. */
int sampling_try(const struct sampling *sampling, struct observation *observation)
{
    int r = 0;

    for (int i = 0; r == 0 && i < BURSTS_MAX && observation->seen < SAMPLES_WANTED; i++)
        r = sample_burst(sampling, observation);
    return r;
}

/* It is judged by the loop's branches, or by the records of its load. */
int sampling_try_trace(bool with_pebs, struct observation *observation)
{
    CLEANUP(event_close) struct event trace = EVENT_NONE, pebs = EVENT_NONE;

    int type = pmu_read_integer(PMU_DEVICES "intel_pt/type", -1);
    int r = type < 0 ? -ENOENT
                     : event_open(&trace, (struct perf_event_attr){ .type = (uint32_t)type }, NULL);
    if (r == 0)
        r = event_map(&trace, 1, 16);
    if (r == 0 && with_pebs)
        r = event_open(&pebs,
                       (struct perf_event_attr){ PRECISE_LOADS, .sample_type = PERF_SAMPLE_IP,
                                                 .aux_output = 1 },
                       &trace);
    if (r < 0)
        return r;

    workload_burst(&trace);

    size_t size = __atomic_load_n(&trace.ring->aux_head, __ATOMIC_ACQUIRE);
    struct trace_summary summary = trace_summarize(
        trace.trace, size < trace.trace_size ? size : trace.trace_size, (uintptr_t)workload_load);
    observation->seen = with_pebs ? summary.records : summary.taken;
    observation->right = with_pebs                             ? summary.right_records
                         : summary.taken >= WORKLOAD_BURST - 1 ? summary.taken
                                                               : 0;
    return 0;
}
