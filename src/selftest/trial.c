/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events can open and stay silent, or sample the wrong thing. So each is judged by its samples. */
#include "selftest/trial.h"

#include <asm/perf_regs.h>
#include <cpuid.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/text.h"
#include "host/probe.h"
#include "host/traits.h"
#include "selftest/counting.h"
#include "selftest/event.h"
#include "selftest/trace.h"
#include "selftest/workload.h"

#define DEVICES "/sys/bus/event_source/devices/"
#define ALL_LOADS 0x81d0 /* MEM_INST_RETIRED.ALL_LOADS: basic PEBS has it on every generation */
#define MEM_LOADS_AUX 0x8203

/* Bursts until there are enough samples: a working event is quick, and a silent one bounded. */
#define BURST 50000
#define BURSTS_MAX 8
#define SAMPLES_WANTED 50

const char *const trial_names[TRIAL_COUNT] = {
    "counting",     "sampling",  "loads:pp",     "instructions:pp",  "cycles:pp", "branches:pp",
    "data-address", "registers", "load-latency", "instructions:ppp", "lbr",       "offcore",
    "frontend",     "topdown",   "pt",           "pebs-via-pt",
};

static _Alignas(WORKLOAD_BYTES) char memory[WORKLOAD_BYTES];

/* The fields of a sample after its IP. */
struct sample {
    bool exact;
    uint64_t ip;
    const uint64_t *rest;
};

static bool in_loop(const struct sample *sample)
{
    return sample->ip >= (uintptr_t)workload_run && sample->ip < (uintptr_t)workload_end;
}

static bool exactly_in_loop(const struct sample *sample)
{
    return sample->exact && in_loop(sample);
}

static bool on_the_load(const struct sample *sample)
{
    return sample->exact && sample->ip == (uintptr_t)workload_load;
}

static bool on_the_branch(const struct sample *sample)
{
    return sample->exact && sample->ip == (uintptr_t)workload_branch;
}

static bool has_address(const struct sample *sample)
{
    uint64_t offset = sample->rest[0] - (uintptr_t)memory;

    return on_the_load(sample) && offset < sizeof(memory) && offset % 64 == 0;
}

/* Registers from the interrupt instead of the record would be of a later iteration. */
static bool has_registers(const struct sample *sample)
{
    enum {
        ADDRESS,
        ABI,
        CX,
        SI,
        DI
    };
    const uint64_t *field = sample->rest;

    return has_address(sample) && field[ABI] == PERF_SAMPLE_REGS_ABI_64 &&
           field[SI] == (uintptr_t)memory && field[CX] == workload_offset(field[DI]) &&
           field[ADDRESS] == field[SI] + field[CX];
}

static bool has_latency(const struct sample *sample)
{
    const union perf_mem_data_src source = { .val = sample->rest[2] };

    return has_address(sample) && sample->rest[1] > 0 && source.mem_op & PERF_MEM_OP_LOAD;
}

static bool has_branches(const struct sample *sample)
{
    const struct perf_branch_entry *entries = (const void *)(sample->rest + 1);
    uint64_t ours = 0;

    for (uint64_t i = 0; i < sample->rest[0]; i++)
        ours += entries[i].from == (uintptr_t)workload_branch &&
                entries[i].to == (uintptr_t)workload_run;
    return ours >= 4 && ours * 2 > sample->rest[0];
}

/* The periods are prime, so that the samples do not fall in step with the loop. */
#define HARDWARE(name, period, precision)                                                  \
    .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name, .sample_period = (period), \
    .precise_ip = (precision)
#define LOADS .type = PERF_TYPE_RAW, .config = ALL_LOADS, .sample_period = 2003, .precise_ip = 2

static const struct sampling {
    struct perf_event_attr attributes;
    bool (*is_right)(const struct sample *sample);
} samplings[TRIAL_COUNT] = {
    [TRIAL_SAMPLING] = { { HARDWARE(INSTRUCTIONS, 10007, 0) }, in_loop },
    [TRIAL_LOADS] = { { LOADS }, on_the_load },
    [TRIAL_INSTRUCTIONS_PP] = { { HARDWARE(INSTRUCTIONS, 10007, 2) }, exactly_in_loop },
    [TRIAL_INSTRUCTIONS_PPP] = { { HARDWARE(INSTRUCTIONS, 10007, 3) }, exactly_in_loop },
    [TRIAL_CYCLES_PP] = { { HARDWARE(CPU_CYCLES, 5003, 2) }, exactly_in_loop },
    [TRIAL_BRANCHES_PP] = { { HARDWARE(BRANCH_INSTRUCTIONS, 2003, 2) }, on_the_branch },
    [TRIAL_DATA_ADDRESS] = { { LOADS, .sample_type = PERF_SAMPLE_ADDR }, has_address },
    [TRIAL_REGISTERS] = { { LOADS, .sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_INTR,
                            .sample_regs_intr = 1 << PERF_REG_X86_CX | 1 << PERF_REG_X86_SI |
                                                1 << PERF_REG_X86_DI },
                          has_registers },
    /* Silicon times only some of the loads, hence the shorter period. */
    [TRIAL_LOAD_LATENCY] = { { .type = PERF_TYPE_RAW,
                               .config = 0x1cd,
                               .config1 = 3,
                               .sample_period = 211,
                               .precise_ip = 2,
                               .sample_type =
                                   PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC },
                             has_latency },
    [TRIAL_LBR] = { { HARDWARE(INSTRUCTIONS, 10007, 0), .sample_type = PERF_SAMPLE_BRANCH_STACK,
                      .branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER },
                    has_branches },
};

static bool read_line(const char *path, char *out, size_t size)
{
    AUTO_BUFFER text = { 0 };
    struct error error;

    *out = '\0';
    if (file_read(path, &text, &error) < 0)
        return false;
    text_format(out, size, "%.*s", (int)strcspn(text.data, "\n"), text.data);
    return true;
}

static int read_integer(const char *path, int otherwise)
{
    char text[32];

    return read_line(path, text, sizeof(text)) ? (int)strtol(text, NULL, 10) : otherwise;
}

/* A hybrid CPU has a PMU for each kind of core; we use that of the large ones. */
static bool read_pmu_line(const char *name, char *out, size_t size)
{
    char path[128];

    return read_line(text_format(path, sizeof(path), DEVICES "cpu/%s", name), out, size) ||
           read_line(text_format(path, sizeof(path), DEVICES "cpu_core/%s", name), out, size);
}

static void burst(const struct event *leader)
{
    ioctl(leader->fd, PERF_EVENT_IOC_ENABLE, 0);
    workload_run(BURST, memory);
    ioctl(leader->fd, PERF_EVENT_IOC_DISABLE, 0);
}

static int sample_burst(enum trial trial, struct observation *observation)
{
    CLEANUP(event_close) struct event event = EVENT_NONE, helper = EVENT_NONE;
    struct perf_event_attr attributes = samplings[trial].attributes;
    char text[128];
    int r = 0;

    attributes.sample_type |= PERF_SAMPLE_IP;
    if (trial == TRIAL_LOAD_LATENCY && read_pmu_line("events/mem-loads", text, sizeof(text)) &&
        strstr(text, "event=0xd0"))
        attributes.config = 0x5d0; /* on Atom cores */
    /* Golden Cove gives the data source only in a group with this event. */
    if (trial == TRIAL_LOAD_LATENCY && read_pmu_line("events/mem-loads-aux", text, sizeof(text)))
        r = event_open(&helper,
                       (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = MEM_LOADS_AUX },
                       NULL);
    if (r == 0)
        r = event_open(&event, attributes, helper.fd < 0 ? NULL : &helper);
    if (r == 0)
        r = event_map(&event, 16, 0);

    if (r < 0)
        return r;

    burst(helper.fd < 0 ? &event : &helper);
    for (const struct perf_event_header *header = NULL;
         (header = event_next_sample(&event, header));) {
        const uint64_t *fields = (const void *)(header + 1);
        const struct sample sample = { header->misc & PERF_RECORD_MISC_EXACT_IP, fields[0],
                                       fields + 1 };

        observation->seen++;
        observation->right += samplings[trial].is_right(&sample);
    }
    return 0;
}

/* A new event for each burst: on Sapphire Rapids, stock KVM loses one that resumes near its
 * overflow. */
static int try_sampling(enum trial trial, struct observation *observation)
{
    int r = 0;

    for (int i = 0; r == 0 && i < BURSTS_MAX && observation->seen < SAMPLES_WANTED; i++)
        r = sample_burst(trial, observation);
    return r;
}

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
        burst(events);
    FOR_EACH(event, events) {
        silent += silent >= 0 && !event_next_sample(event, NULL);
        event_close(event);
    }
    return silent;
}

/* It is judged by the loop's branches, or by the records of its load. */
static int try_trace(bool with_pebs, struct observation *observation)
{
    CLEANUP(event_close) struct event trace = EVENT_NONE, pebs = EVENT_NONE;

    int type = read_integer(DEVICES "intel_pt/type", -1);
    int r = type < 0 ? -ENOENT
                     : event_open(&trace, (struct perf_event_attr){ .type = (uint32_t)type }, NULL);
    if (r == 0)
        r = event_map(&trace, 1, 16);
    if (r == 0 && with_pebs)
        r = event_open(
            &pebs,
            (struct perf_event_attr){ LOADS, .sample_type = PERF_SAMPLE_IP, .aux_output = 1 },
            &trace);
    if (r < 0)
        return r;

    burst(&trace);

    size_t size = __atomic_load_n(&trace.ring->aux_head, __ATOMIC_ACQUIRE);
    struct trace_summary summary = trace_summarize(
        trace.trace, size < trace.trace_size ? size : trace.trace_size, (uintptr_t)workload_load);
    observation->seen = with_pebs ? summary.records : summary.taken;
    observation->right = with_pebs                    ? summary.right_records
                         : summary.taken >= BURST - 1 ? summary.taken
                                                      : 0;
    return 0;
}

static void stay_on_one_cpu(void)
{
    int cpu = read_integer(DEVICES "cpu_core/cpus", sched_getcpu());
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

static int run_trial(enum trial trial, const char *pmu_name, struct observation *observation)
{
    char text[128];

    switch (trial) {
    case TRIAL_COUNTING:
        return count_instructions(observation);
    /* Where the kernel lacks these files, the events' numbers mean something else. */
    case TRIAL_OFFCORE:
        return read_pmu_line("format/offcore_rsp", text, sizeof(text))
                   ? count_offcore_reads(observation)
                   : -ENOENT;
    case TRIAL_FRONTEND:
        return read_pmu_line("format/frontend", text, sizeof(text))
                   ? count_frontend_misses(pmu_name, observation)
                   : -ENOENT;
    case TRIAL_TOPDOWN:
        return read_pmu_line("events/slots", text, sizeof(text)) ? count_topdown_slots(observation)
                                                                 : -ENOENT;
    case TRIAL_PT:
    case TRIAL_PEBS_VIA_PT:
        return try_trace(trial == TRIAL_PEBS_VIA_PT, observation);
    default:
        return try_sampling(trial, observation);
    }
}

void trials_run(struct observations *observations)
{
    char text[16];

    memset(observations, 0, sizeof(*observations));
    memset(memory, 1, sizeof(memory));
    stay_on_one_cpu();
    probe_host(&observations->facts);
    read_pmu_line("caps/pmu_name", observations->pmu_name, sizeof(observations->pmu_name));

    const struct traits traits = traits_from_facts(&observations->facts);
    bool intel_guest = traits.intel == STATE_YES && traits.nested == STATE_YES;
    if (traits.nested == STATE_YES)
        name_hypervisor(observations->hypervisor);
    if (intel_guest)
        observations->silent_before = count_silent_counters();

    for (enum trial trial = 0; trial < TRIAL_COUNT; trial++) {
        struct observation *observation = &observations->trial[trial];

        /* Intel's event numbers mean something else on other CPUs. */
        if (traits.intel != STATE_YES && trial > TRIAL_SAMPLING)
            observation->error = ENODEV;
        else
            observation->error = -run_trial(trial, observations->pmu_name, observation);
    }

    if (observations->silent_before > 0)
        observations->silent_after = count_silent_counters();
    observations->paranoid = read_integer("/proc/sys/kernel/perf_event_paranoid", 0);
    /* It reads 0 until a hardware event has been created. */
    observations->max_precise =
        read_pmu_line("caps/max_precise", text, sizeof(text)) ? (int)strtol(text, NULL, 10) : 0;
}
