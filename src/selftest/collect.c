/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "selftest/collect.h"

#include <cpuid.h>
#include <errno.h>
#include <sched.h>

#include "base/text.h"
#include "capability/definition.h"
#include "host/probe.h"
#include "trial/pmu.h"

/* On each counter that basic PEBS can use for loads. Returns -1 if the events do not open. */
static int count_silent_counters(void)
{
    struct event events[] = { EVENT_NONE, EVENT_NONE, EVENT_NONE, EVENT_NONE };
    const struct perf_event_attr plain = { .type = PERF_TYPE_RAW,
                                           .config = ALL_LOADS,
                                           .sample_period = 10007 };
    int silent = 0;

    FOR_EACH(event, events)
        if (event_open(event, plain, event == events ? NULL : events) < 0 ||
            event_map(event, 1, 0) < 0)
            silent = -1;
    if (silent == 0)
        workload_burst(events);
    FOR_EACH(event, events) {
        silent += silent >= 0 && !event_next_sample(event, NULL);
        event_close(event);
    }
    return silent;
}

static void stay_on_one_cpu(void)
{
    int cpu = pmu_read_integer(PMU_DEVICES "cpu_core/cpus", sched_getcpu());
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET((size_t)cpu, &set);
    sched_setaffinity(0, sizeof(set), &set);
}

static void name_hypervisor(char out[static 16])
{
    uint32_t leaf[4];
    char signature[13] = "";

    __cpuid(0x40000000, leaf[EAX], leaf[EBX], leaf[ECX], leaf[EDX]);
    memcpy(signature, &leaf[EBX], 12);
    text_format(out, 16, "%s",
                text_after(signature, "KVMKVM") ? "KVM"
                : *signature                    ? signature
                                                : "unknown");
}

void trials_run(struct observations *observations)
{
    char text[16];

    memset(observations, 0, sizeof(*observations));
    memset(workload_memory, 1, sizeof(workload_memory));
    stay_on_one_cpu();
    probe_host(&observations->facts);
    pmu_read_line("caps/pmu_name", observations->pmu_name, sizeof(observations->pmu_name));

    const struct traits traits = traits_from_facts(&observations->facts);
    bool intel_guest = traits.intel == STATE_YES && traits.nested == STATE_YES;
    if (traits.nested == STATE_YES)
        name_hypervisor(observations->hypervisor);
    if (intel_guest)
        observations->silent_before = count_silent_counters();

    for (enum trial trial = 0; trial < TRIAL_COUNT; trial++) {
        const struct trial_definition *definition = trial_definitions[trial];
        struct observation *observation = &observations->trial[trial];

        /* Intel's event numbers mean something else on other CPUs. */
        if (traits.intel != STATE_YES && !definition->any_vendor)
            observation->error = ENODEV;
        else if (definition->run)
            observation->error = -definition->run(observation);
        else
            observation->error = -sampling_try(&definition->sampling, observation);
    }

    if (observations->silent_before > 0)
        observations->silent_after = count_silent_counters();
    observations->paranoid = pmu_read_integer("/proc/sys/kernel/perf_event_paranoid", 0);
    /* It reads 0 until a hardware event has been created. */
    observations->max_precise =
        pmu_read_line("caps/max_precise", text, sizeof(text)) ? (int)strtol(text, NULL, 10) : 0;
}
