/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/symptoms.h"

#include "base/text.h"

#define SAMPLES_NEEDED 10

bool trial_works(const struct symptoms *symptoms, enum trial trial)
{
    const struct observation *observation = &symptoms->seen->trial[trial];

    return !observation->error && observation->right >= SAMPLES_NEEDED &&
           observation->right * 5 >= observation->seen * 4;
}

bool in_guest(const struct symptoms *symptoms)
{
    return symptoms->machine.nested == STATE_YES;
}

bool kernel_knows_cpu(const struct symptoms *symptoms)
{
    return *symptoms->seen->pmu_name && !text_after(symptoms->seen->pmu_name, "generic");
}

/* Without root, max_precise tells: x86_pmu_max_precise() gives 3 only with a real format or LBR. */
static bool has_format_0(const struct symptoms *symptoms)
{
    const struct fact *capabilities = &symptoms->seen->facts.item[FACT_PERF_CAPABILITIES];

    return capabilities->read ? PERF_CAP_PEBS_FORMAT(capabilities->number) == 0
                              : symptoms->seen->max_precise < 3;
}

bool other_output_came_first(const struct symptoms *symptoms, enum trial trial, enum trial other)
{
    const struct observation *observation = &symptoms->seen->trial[trial];

    return !observation->error && !observation->seen && trial_works(symptoms, other) &&
           facts_flag(&symptoms->seen->facts, FACT_NMI_WATCHDOG) == STATE_YES;
}

/* Why no precise event works. */
static enum reason_code blame_pebs(const struct symptoms *symptoms)
{
    if (symptoms->machine.pebs == STATE_NO)
        return in_guest(symptoms) ? REASON_PEBS_HIDDEN : REASON_NO_PEBS;
    if (!kernel_knows_cpu(symptoms))
        return REASON_KERNEL_UNAWARE;
    if (other_output_came_first(symptoms, TRIAL_LOADS, TRIAL_PEBS_VIA_PT))
        return REASON_PEBS_OUTPUT_KEPT;
    if (in_guest(symptoms))
        return has_format_0(symptoms) ? REASON_FORMAT_0 : REASON_PEBS_SUPPRESSED;
    return REASON_NO_SAMPLES;
}

enum reason_code blame_precise(const struct symptoms *symptoms)
{
    if (!trial_works(symptoms, TRIAL_LOADS))
        return blame_pebs(symptoms);
    if (!in_guest(symptoms))
        return REASON_NO_SAMPLES;
    return trial_works(symptoms, TRIAL_DATA_ADDRESS) ? REASON_PEBS_SUPPRESSED : REASON_NO_ADAPTIVE;
}

enum reason_code blame_counting(const struct symptoms *symptoms, enum trial trial,
                                enum reason_code withheld)
{
    if (!kernel_knows_cpu(symptoms))
        return REASON_KERNEL_UNAWARE;
    if (!in_guest(symptoms) || !symptoms->seen->trial[trial].error)
        return REASON_NO_SAMPLES;
    return withheld;
}
