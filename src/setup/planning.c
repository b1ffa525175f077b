/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/planning.h"

#include <assert.h>

#include "base/text.h"
#include "config.h"

void plan_add_step(struct setup_plan *plan, const char *id, const char *const *command,
                   const char *format, ...)
{
    assert(plan->step_count < STEPS_MAX);

    struct step *step = &plan->steps[plan->step_count++];
    va_list arguments;

    step->id = id;
    if (command)
        memcpy(step->command, command, sizeof(step->command));
    va_start(arguments, format);
    text_vformat(step->summary, sizeof(step->summary), format, arguments);
    va_end(arguments);
}

void plan_add_note(struct setup_plan *plan, const char *id, enum state state, const char *format,
                   ...)
{
    assert(plan->note_count < NOTES_MAX);

    struct note *note = &plan->notes[plan->note_count++];
    va_list arguments;

    *note = (struct note){ id, state };
    va_start(arguments, format);
    text_vformat(note->text, sizeof(note->text), format, arguments);
    va_end(arguments);
}

void plan_resume(const struct setup *setup, struct setup_plan *plan)
{
    if (setup->apt_interrupted == STATE_YES)
        plan_add_step(plan, "resume", COMMAND("packages", "resume"),
                      "Let apt finish what it was doing when setup was interrupted.");
}

bool plan_kernel_fits(const struct setup_inputs *inputs, const char *release,
                      struct setup_plan *plan)
{
    const char *cause = kernel_series_tried(kernel_parse(release, NULL))
                            ? NULL
                            : "they are for Linux " KVM_SERIES "; install one of those";

    for (size_t i = 0; i < inputs->misfit_count; i++)
        if (text_equal(inputs->misfits[i].release, release))
            cause = inputs->misfits[i].cause;
    if (cause)
        plan_add_note(plan, "kernel-unfit", STATE_NO,
                      "Our KVM modules cannot be had for Linux %s: %s.", release, cause);
    return !cause;
}

bool plan_qemu_fits(const char *version, struct setup_plan *plan)
{
    if (!qemu_series_tried(version))
        plan_add_note(plan, "qemu-unfit", STATE_NO,
                      "Our QEMU cannot be built from QEMU %s, only from " QEMU_SERIES
                      ". Guests with PEBS cannot be saved or moved live.",
                      version);
    return qemu_series_tried(version);
}

void plan_reload(const struct setup *setup, const char *whose, struct setup_plan *plan)
{
    if (setup->kvm_in_use == STATE_YES)
        plan_add_note(plan, "reboot", STATE_UNKNOWN,
                      "Guests are running, so %s KVM modules are loaded at the next reboot. Or run "
                      "this command again while none runs.",
                      whose);
    else
        plan_add_step(plan, "reload", COMMAND("modules", "reload", LOADER_PATH),
                      "Load %s KVM modules. No guest is running.", whose);
}

void plan_replace_rest(struct setup_plan *plan, size_t done, const struct setup_plan *rest)
{
    assert(done + rest->step_count <= STEPS_MAX);

    memcpy(plan->steps + done, rest->steps, rest->step_count * sizeof(*rest->steps));
    memcpy(plan->notes, rest->notes, sizeof(plan->notes));
    plan->step_count = done + rest->step_count;
    plan->note_count = rest->note_count;
}

enum state plan_outcome(const struct setup_plan *plan)
{
    enum state outcome = STATE_YES;

    for (size_t i = 0; i < plan->step_count; i++)
        outcome = state_and(outcome, state_of(plan->steps[i].result != STEP_FAILED));
    for (size_t i = 0; i < plan->note_count; i++)
        outcome = state_and(outcome, plan->notes[i].state);
    return outcome;
}

const char *step_kernel(const struct step *step)
{
    return text_equal(step->id, "modules") ? step->command[2] : NULL;
}
