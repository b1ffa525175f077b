/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "selftest/diagnosis.h"

#include <errno.h>

#include "base/text.h"

#define SAMPLES_NEEDED 10

struct evidence {
    const struct observations *seen;
    struct traits machine;
};

static bool works(const struct evidence *evidence, enum trial trial)
{
    const struct observation *observation = &evidence->seen->trial[trial];

    return !observation->error && observation->right >= SAMPLES_NEEDED &&
           observation->right * 5 >= observation->seen * 4;
}

static bool in_guest(const struct evidence *evidence)
{
    return evidence->machine.nested == STATE_YES;
}

static bool kernel_knows_cpu(const struct evidence *evidence)
{
    return *evidence->seen->pmu_name && !text_after(evidence->seen->pmu_name, "generic");
}

/* Without root, max_precise tells: x86_pmu_max_precise() gives 3 only with a real format or LBR. */
static bool has_format_0(const struct evidence *evidence)
{
    const struct fact *capabilities = &evidence->seen->facts.item[FACT_PERF_CAPABILITIES];

    return capabilities->read ? PERF_CAP_PEBS_FORMAT(capabilities->number) == 0
                              : evidence->seen->max_precise < 3;
}

/* Whether TRIAL is silent for having come after the OTHER kind of PEBS output. */
static bool other_output_came_first(const struct evidence *evidence, enum trial trial,
                                    enum trial other)
{
    const struct observation *observation = &evidence->seen->trial[trial];

    return !observation->error && !observation->seen && works(evidence, other) &&
           facts_flag(&evidence->seen->facts, FACT_NMI_WATCHDOG) == STATE_YES;
}

/* Why no precise event works. */
static enum reason_code blame_pebs(const struct evidence *evidence)
{
    if (evidence->machine.pebs == STATE_NO)
        return in_guest(evidence) ? REASON_PEBS_HIDDEN : REASON_NO_PEBS;
    if (!kernel_knows_cpu(evidence))
        return REASON_KERNEL_UNAWARE;
    if (other_output_came_first(evidence, TRIAL_LOADS, TRIAL_PEBS_VIA_PT))
        return REASON_PEBS_OUTPUT_KEPT;
    if (in_guest(evidence))
        return has_format_0(evidence) ? REASON_FORMAT_0 : REASON_PEBS_SUPPRESSED;
    return REASON_NO_SAMPLES;
}

static enum reason_code blame_precise(const struct evidence *evidence, enum trial trial)
{
    if (!works(evidence, TRIAL_LOADS))
        return blame_pebs(evidence);
    if (!in_guest(evidence))
        return REASON_NO_SAMPLES;
    if (!works(evidence, TRIAL_DATA_ADDRESS))
        return REASON_NO_ADAPTIVE;
    return trial == TRIAL_LOAD_LATENCY && evidence->seen->trial[trial].error == ENXIO
               ? REASON_NO_LOAD_LATENCY
               : REASON_PEBS_SUPPRESSED;
}

static enum reason_code blame_counting(const struct evidence *evidence, enum trial trial)
{
    if (!kernel_knows_cpu(evidence))
        return REASON_KERNEL_UNAWARE;
    if (!in_guest(evidence) || !evidence->seen->trial[trial].error)
        return REASON_NO_SAMPLES;
    return trial == TRIAL_OFFCORE    ? REASON_NO_OFFCORE
           : trial == TRIAL_FRONTEND ? REASON_NO_FRONTEND
                                     : REASON_NO_TOPDOWN;
}

static enum reason_code blame(const struct evidence *evidence, enum trial trial)
{
    const struct traits *machine = &evidence->machine;
    int error = evidence->seen->trial[trial].error;
    bool guest = in_guest(evidence);

    if (machine->intel != STATE_YES && trial > TRIAL_SAMPLING)
        return REASON_NOT_INTEL;
    /* No permission would help where the CPU shows no counters. */
    if (guest && machine->intel == STATE_YES && machine->pmu == STATE_NO && trial < TRIAL_PT)
        return REASON_NO_VPMU;
    if (error == EACCES || error == EPERM)
        return REASON_PERF_DENIED;

    if (trial == TRIAL_PT || (trial == TRIAL_PEBS_VIA_PT && !guest && !works(evidence, TRIAL_PT)))
        return machine->pt == STATE_YES ? REASON_NO_SAMPLES
               : guest                  ? REASON_KVM_NO_PT
                                        : REASON_NO_PT;
    if (trial == TRIAL_PEBS_VIA_PT && !error)
        return other_output_came_first(evidence, trial, TRIAL_LOADS) ? REASON_PEBS_OUTPUT_KEPT
                                                                     : REASON_NO_SAMPLES;
    if (trial == TRIAL_PEBS_VIA_PT)
        return guest ? REASON_KVM_NO_PEBS_VIA_PT : REASON_NO_PEBS_VIA_PT;

    if (!works(evidence, TRIAL_COUNTING) || !works(evidence, TRIAL_SAMPLING))
        return guest                                                     ? REASON_NO_VPMU
               : machine->intel == STATE_YES && machine->pmu == STATE_NO ? REASON_NO_PMU
                                                                         : REASON_NO_SAMPLES;
    if (trial == TRIAL_LBR)
        return !kernel_knows_cpu(evidence) ? REASON_KERNEL_UNAWARE
               : guest                     ? REASON_LBR_HIDDEN
                                           : REASON_NO_SAMPLES;
    return trial >= TRIAL_OFFCORE ? blame_counting(evidence, trial)
                                  : blame_precise(evidence, trial);
}

static const struct layer {
    enum reason_code code;
    const char *name;
    const char *request; /* what the operator can do about it */
} layers[] = {
    { REASON_PERF_DENIED, "permissions" },
    { REASON_NO_VPMU, "vpmu",
      "it has no working virtual PMU. Please give it one; with libvirt that is <pmu state='on'/>, "
      "or <feature policy='optional' name='pebs'/> with pebsprobe." },
    { REASON_PEBS_HIDDEN, "hypervisor",
      "it has counters but no PEBS. Please run 'pebsprobe' on the host, and if that says yes add "
      "<feature name='pebs'/> to its CPU." },
    { REASON_FORMAT_0, "format-0",
      "it is shown PEBS with record format 0, which is unusable. Please add <feature name='pebs'/> "
      "to its CPU with pebsprobe, which sets migratable='off'." },
    { REASON_PEBS_SUPPRESSED, "hypervisor",
      "precise events open but take no samples. Please check that the host is not profiling with "
      "precise events, and turn off its NMI watchdog." },
    { REASON_NO_ADAPTIVE, "adaptive",
      "it has basic PEBS only. Please see what 'pebsprobe check pebs-adaptive' advises on the "
      "host." },
    { REASON_NO_LOAD_LATENCY, "hypervisor" },
    { REASON_LBR_HIDDEN, "hypervisor" },
    { REASON_NO_OFFCORE, "hypervisor" },
    { REASON_NO_FRONTEND, "hypervisor" },
    { REASON_NO_TOPDOWN, "hypervisor" },
    { REASON_KVM_NO_PT, "hypervisor" },
    { REASON_KVM_NO_PEBS_VIA_PT, "hypervisor" },
    { REASON_KERNEL_UNAWARE, "guest-kernel" },
    { REASON_PEBS_OUTPUT_KEPT, "guest-kernel" },
};

static const struct layer *layer_of(enum reason_code code)
{
    static const struct layer hardware = { .name = "hardware" };

    FOR_EACH(layer, layers)
        if (layer->code == code)
            return layer;
    return &hardware;
}

static void judge(const struct evidence *evidence, enum trial trial, struct finding *finding)
{
    const struct observation *observation = &evidence->seen->trial[trial];

    finding->state = state_of(works(evidence, trial));
    if (finding->state == STATE_YES)
        return;

    enum reason_code code = blame(evidence, trial);
    finding->layer = layer_of(code)->name;
    if (code == REASON_PERF_DENIED) {
        finding->state = STATE_UNKNOWN;
        reasons_add_detail(&finding->reasons, code, "kernel.perf_event_paranoid is %d",
                           evidence->seen->paranoid);
    } else {
        reasons_add_detail(
            &finding->reasons, code, "%s",
            code == REASON_NO_SAMPLES && observation->error ? strerror(observation->error) : "");
    }
}

/* The first of its trials that fails decides a capability. */
static void decide_capabilities(struct diagnosis *diagnosis)
{
    const enum trial *const proofs[CAPABILITY_COUNT] = {
#define TRIAL(code) TRIAL_##code
#define NO_TRIAL TRIAL_COUNT
#define CAPABILITY(code, name, property, needs, rule, first, ...) \
    (const enum trial[]){ first, ##__VA_ARGS__, TRIAL_COUNT },
#include "model/capabilities.inc"
#undef CAPABILITY
#undef NO_TRIAL
#undef TRIAL
    };
    static const struct finding untestable = { STATE_UNKNOWN,
                                               "hypervisor",
                                               { .count = 1, .item[0].code = REASON_NO_TRIAL } };

    FOR_EACH_CAPABILITY(capability) {
        const enum trial *trial = proofs[capability];

        while (*trial != TRIAL_COUNT && diagnosis->trial[*trial].state == STATE_YES &&
               trial[1] != TRIAL_COUNT)
            trial++;
        diagnosis->capability[capability] =
            *trial == TRIAL_COUNT ? &untestable : &diagnosis->trial[*trial];
    }
}

static void write_operator_message(const struct evidence *evidence, struct diagnosis *diagnosis)
{
    const char *kernel = facts_text(&evidence->seen->facts, FACT_KERNEL_RELEASE);

    for (enum capability capability = 0;
         in_guest(evidence) && capability <= CAPABILITY_PEBS_ADAPTIVE; capability++) {
        const struct finding *finding = diagnosis->capability[capability];
        if (finding->state == STATE_YES)
            continue;

        const char *request = layer_of(finding->reasons.item[0].code)->request;
        if (request)
            text_format(diagnosis->operator_message, sizeof(diagnosis->operator_message),
                        "I need to profile in my guest (%s, Linux %s), but %s", diagnosis->cpu,
                        kernel ? kernel : "unknown", request);
        return;
    }
}

static const char *best_command(const struct evidence *evidence)
{
    static const struct {
        enum trial trial;
        const char *command;
    } ranking[] = {
        { TRIAL_INSTRUCTIONS_PPP, "perf record -e instructions:ppp" },
        { TRIAL_CYCLES_PP, "perf record -e cycles:pp" },
        { TRIAL_INSTRUCTIONS_PP, "perf record -e instructions:pp" },
        { TRIAL_LOADS, "perf record -e cpu/event=0xd0,umask=0x81/pp" },
        { TRIAL_LBR, "perf record -b -e instructions" },
        { TRIAL_SAMPLING, "perf record -e instructions" },
    };

    FOR_EACH(choice, ranking)
        if (works(evidence, choice->trial))
            return choice->command;
    return "perf record -e cpu-clock";
}

void diagnose(const struct observations *observations, struct diagnosis *diagnosis)
{
    const struct evidence evidence = { observations, traits_from_facts(&observations->facts) };

    memset(diagnosis, 0, sizeof(*diagnosis));
    traits_describe_cpu(&evidence.machine, diagnosis->cpu, sizeof(diagnosis->cpu));
    for (enum trial trial = 0; trial < TRIAL_COUNT; trial++)
        judge(&evidence, trial, &diagnosis->trial[trial]);
    decide_capabilities(diagnosis);
    /* The precise trials have rewritten PEBS_ENABLE in between. */
    if (observations->silent_before > 0 && observations->silent_after == 0)
        reasons_add(&diagnosis->warnings, REASON_STALE_STATE);
    write_operator_message(&evidence, diagnosis);

    diagnosis->perf_record = best_command(&evidence);
    if (works(&evidence, TRIAL_PEBS_VIA_PT))
        diagnosis->perf_record_via_pt =
            "perf record -c 10000 -e '{intel_pt/branch=0/,cycles/aux-output/ppp}'";
}
