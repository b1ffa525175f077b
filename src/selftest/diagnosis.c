/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "selftest/diagnosis.h"

#include <errno.h>

#include "base/text.h"
#include "capability/definition.h"

static enum reason_code blame(const struct symptoms *symptoms, enum trial trial)
{
    const struct trial_definition *definition = trial_definitions[trial];
    const struct traits *machine = &symptoms->machine;
    bool needs_counters = !definition->needs_no_counters;
    bool lacks_pmu = machine->intel == STATE_YES && machine->pmu == STATE_NO;
    int error = symptoms->seen->trial[trial].error;

    if (machine->intel != STATE_YES && !definition->any_vendor)
        return REASON_NOT_INTEL;
    /* No permission would help where the CPU shows no counters. */
    if (needs_counters && lacks_pmu && in_guest(symptoms))
        return REASON_NO_VPMU;
    if (error == EACCES || error == EPERM)
        return REASON_PERF_DENIED;

    if (needs_counters &&
        (!trial_works(symptoms, TRIAL_COUNTING) || !trial_works(symptoms, TRIAL_SAMPLING)))
        return in_guest(symptoms) ? REASON_NO_VPMU : lacks_pmu ? REASON_NO_PMU : REASON_NO_SAMPLES;
    return definition->blame ? definition->blame(symptoms) : blame_precise(symptoms);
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
    { REASON_LBR_HIDDEN, "hypervisor" },
    { REASON_KERNEL_UNAWARE, "guest-kernel" },
    { REASON_PEBS_OUTPUT_KEPT, "guest-kernel" },
};

static const struct layer *layer_of(enum reason_code code)
{
    static const struct layer hardware = { .name = "hardware" },
                              hypervisor = { .name = "hypervisor" };

    FOR_EACH(layer, layers)
        if (layer->code == code)
            return layer;
    return cure_find(code) ? &hypervisor : &hardware;
}

static void judge(const struct symptoms *symptoms, enum trial trial, struct finding *finding)
{
    const struct observation *observation = &symptoms->seen->trial[trial];

    finding->state = state_of(trial_works(symptoms, trial));
    if (finding->state == STATE_YES)
        return;

    enum reason_code code = blame(symptoms, trial);
    finding->layer = layer_of(code)->name;
    if (code == REASON_PERF_DENIED) {
        finding->state = STATE_UNKNOWN;
        reasons_add_detail(&finding->reasons, code, "kernel.perf_event_paranoid is %d",
                           symptoms->seen->paranoid);
    } else {
        reasons_add_detail(
            &finding->reasons, code, "%s",
            code == REASON_NO_SAMPLES && observation->error ? strerror(observation->error) : "");
    }
}

/* The first of its trials that fails decides a capability. */
static void decide_capabilities(struct diagnosis *diagnosis)
{
    static const struct finding untestable = { STATE_UNKNOWN,
                                               "hypervisor",
                                               { .count = 1, .item[0].code = REASON_NO_TRIAL } };

    FOR_EACH_CAPABILITY(capability) {
        const enum trial *trial = capability_definitions[capability]->proofs;

        while (trial && diagnosis->trial[*trial].state == STATE_YES && trial[1] != TRIAL_COUNT)
            trial++;
        diagnosis->capability[capability] = trial ? &diagnosis->trial[*trial] : &untestable;
    }
}

static void write_operator_message(const struct symptoms *symptoms, struct diagnosis *diagnosis)
{
    const char *kernel = facts_text(&symptoms->seen->facts, FACT_KERNEL_RELEASE);

    for (enum capability capability = 0;
         in_guest(symptoms) && capability <= CAPABILITY_PEBS_ADAPTIVE; capability++) {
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

static const char *best_command(const struct symptoms *symptoms)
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
        if (trial_works(symptoms, choice->trial))
            return choice->command;
    return "perf record -e cpu-clock";
}

void diagnose(const struct observations *observations, struct diagnosis *diagnosis)
{
    const struct symptoms symptoms = { observations, traits_from_facts(&observations->facts) };

    memset(diagnosis, 0, sizeof(*diagnosis));
    traits_describe_cpu(&symptoms.machine, diagnosis->cpu, sizeof(diagnosis->cpu));
    for (enum trial trial = 0; trial < TRIAL_COUNT; trial++)
        judge(&symptoms, trial, &diagnosis->trial[trial]);
    decide_capabilities(diagnosis);
    /* The precise trials have rewritten PEBS_ENABLE in between. */
    if (observations->silent_before > 0 && observations->silent_after == 0)
        reasons_add(&diagnosis->warnings, REASON_STALE_STATE);
    write_operator_message(&symptoms, diagnosis);

    diagnosis->perf_record = best_command(&symptoms);
    if (trial_works(&symptoms, TRIAL_PEBS_VIA_PT))
        diagnosis->perf_record_via_pt =
            "perf record -c 10000 -e '{intel_pt/branch=0/,cycles/aux-output/ppp}'";
}
