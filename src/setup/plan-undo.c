/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Back to the base package. Nothing goes while a guest depends on it. */
#include "config.h"
#include "host/emulator.h"
#include "setup/planning.h"

/* Returns whether the guests will then be able to do without our modules and our QEMU. */
static bool plan_guests(const struct setup *setup, const struct dependent_guests *guests,
                        struct setup_plan *plan)
{
    if (setup->libvirt_installed == STATE_YES && *setup->libvirt_error)
        plan_add_note(plan, "libvirt", STATE_NO,
                      "The guests come first, and libvirt does not answer: %s.",
                      setup->libvirt_error);
    if (*guests->saved)
        plan_add_note(
            plan, "guests-saved", STATE_NO,
            "These saved guests could not be restored afterwards: %s. Start them and shut "
            "them down first.",
            guests->saved);
    if (*guests->stuck)
        plan_add_note(
            plan, "guests-stuck", STATE_NO,
            "These domains could not be defined for the stock KVM and QEMU: %s. Take their "
            "requests out first.",
            guests->stuck);
    if (plan->note_count)
        return false;

    if (*guests->changed)
        plan_add_step(
            plan, "guests", NULL, "Define these domains for the stock KVM and QEMU: %s.%s%s%s",
            guests->changed,
            *guests->relaxed
                ? " These require what only ours give, and that request becomes optional: "
                : "",
            guests->relaxed, *guests->relaxed ? "." : "");
    if (*guests->running)
        plan_add_note(
            plan, "power-cycle", STATE_UNKNOWN,
            "These guests run with our modules or our QEMU: %s. Shut each down and start it "
            "again, and then run this command once more.",
            guests->running);
    return !*guests->running;
}

void plan_undo(const struct setup_inputs *inputs, const struct dependent_guests *guests,
               struct setup_plan *plan)
{
    const struct setup *setup = &inputs->setup;
    bool has_qemu = emulator_from_facts(&inputs->facts).has_pebs != STATE_NO;

    memset(plan, 0, sizeof(*plan));
    if ((has_qemu || setup->modules_present == STATE_YES) && !plan_guests(setup, guests, plan))
        return;

    plan_resume(setup, plan);
    if (setup->uses_apt == STATE_YES && (has_qemu || setup->qemu_builder_installed == STATE_YES))
        plan_add_step(plan, "remove-qemu", COMMAND("qemu", "remove"),
                      "Remove our QEMU and its builder.");
    if (setup->key_requested == STATE_YES)
        plan_add_step(plan, "withdraw-key", COMMAND("key", "withdraw"),
                      "Take back the request to enrol the key, if it is still open. A key that is "
                      "enrolled stays so, until you run 'mokutil --delete'.");
    if (setup->modules_present == STATE_YES)
        plan_add_step(
            plan, "remove-modules", COMMAND("modules", "remove"),
            "Remove our KVM modules, with their options, their builder and their own key.");
    if (setup->hook_by_setup == STATE_YES)
        plan_add_step(plan, "remove-hook", COMMAND("hook", "remove", HOOK_PATH),
                      "Unlink the hook.");
    if (setup->has_run == STATE_YES || plan->step_count)
        plan_add_step(
            plan, "remove-packages", COMMAND("packages", "remove-added"),
            "Remove the packages that setup has added, unless something else needs them.");
    if (setup->modules_loaded == STATE_YES)
        plan_reload(setup, "the stock", plan);
}
