/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the base package to all that the CPU can give. */
#include "base/text.h"
#include "capability/cure.h"
#include "config.h"
#include "doctor/packages.h"
#include "host/emulator.h"
#include "setup/planning.h"

#define MEDIATED_OPTION " enable_mediated_pmu=1"

static void plan_libvirt(const struct setup *setup, struct setup_plan *plan)
{
    bool has_libvirt = setup->libvirt_installed == STATE_YES;
    bool lacks_shim = has_libvirt && setup->shim_installed != STATE_YES;
    bool lacks_daemon = setup->bus_installed != STATE_YES;
    const char *first = lacks_shim ? "pebsprobe-define-shim" : "pebsprobe-daemon";
    const char *second = lacks_shim && lacks_daemon ? "pebsprobe-daemon" : NULL;

    /* First, since the shim's package restarts libvirt. */
    if (has_libvirt && (setup->hook_linked == STATE_NO || setup_confines_hook(setup)))
        plan_add_step(plan, "hook", COMMAND("hook", "add", HOOK_PATH, SELINUX_MODULE_PATH),
                      "Let libvirt run the hook, and restart it. Its guests keep running.");

    if ((lacks_shim || lacks_daemon) && setup->uses_apt == STATE_YES)
        plan_add_step(plan, "packages", COMMAND("packages", "add", first, second),
                      "Install %s%s%s.%s", first, second ? " and " : "", second ?: "",
                      lacks_shim ? " That restarts libvirt, whose guests keep running." : "");
    else if (lacks_shim || lacks_daemon)
        plan_add_note(plan, "packages", STATE_NO,
                      "Setup installs packages only with apt. Run: %s %s %s",
                      package_manager_find(setup->os_ids)->install, first, second ?: "");
}

/* Returns whether that kernel will have them. */
static bool plan_kernel(const struct setup_inputs *inputs, const char *release, enum state has,
                        struct setup_plan *plan)
{
    if (!*release || has == STATE_YES)
        return *release;
    if (!plan_kernel_fits(inputs, release, plan))
        return false;
    plan_add_step(
        plan, "modules", COMMAND("modules", "add", release),
        "Install our experimental KVM modules for Linux %s, from a package or by building "
        "them, which takes a few minutes. State of that series: %s.",
        release, kernel_series_tried(kernel_parse(release, NULL)));
    return true;
}

/* Returns whether the kernel will take the modules of RELEASE without a reboot. */
static bool plan_key(const struct setup_inputs *inputs, const char *release,
                     struct setup_plan *plan)
{
    const struct setup *setup = &inputs->setup;

    if (!facts_need_signed_modules(&inputs->facts) || setup->key_enrolled == STATE_YES)
        return true;

    if (facts_flag(&inputs->facts, FACT_SECURE_BOOT) != STATE_YES) {
        plan_add_note(
            plan, "lockdown", STATE_NO,
            "The kernel loads only modules that are signed with a key that it trusts, and "
            "without Secure Boot none can be enrolled. The stock modules stay.");
        return false;
    }
    if (setup->key_pending != STATE_YES)
        plan_add_step(plan, "key", COMMAND("key", "enrol", release),
                      "Ask for the key of the modules to be enrolled, since Secure Boot is on. If "
                      "it is enrolled already, load them, unless a guest is running.");
    plan_add_note(
        plan, "enrol", STATE_UNKNOWN,
        "Reboot, choose 'Enroll MOK' on the console, and give the password in " SETUP_STATE
        "/key-password. Until then the stock modules load.");
    return false;
}

/*
 * It serves a host that samples for itself, and nothing tells beforehand whether one of its
 * programs would then keep every guest from starting. So it is never turned on unasked.
 */
static bool plan_mediated(const struct setup_inputs *inputs, struct setup_plan *plan)
{
    const struct setup *setup = &inputs->setup;
    const struct traits cpu = traits_from_facts(&inputs->target);
    bool is_there = kernel_at_least(kernel_parse(setup->next_kernel, NULL), 7, 0) == STATE_YES;

    if (strstr(setup->our_options, MEDIATED_OPTION) ||
        facts_flag(&inputs->facts, FACT_MEDIATED_PMU) == STATE_YES)
        return true;
    if (inputs->mediated && !is_there)
        plan_add_note(plan, "no-mediated", STATE_NO,
                      "The mediated PMU came in Linux 7.0, and %s boots next.", setup->next_kernel);
    else if (!inputs->mediated && traits_has_arch_pebs(&cpu))
        plan_add_note(plan, "needs-mediated", STATE_NO,
                      "This CPU gives guests PEBS only on the mediated PMU of Linux 7. Run "
                      "'pebsprobe setup --mediated' there.");
    else if (!inputs->mediated && is_there)
        plan_add_note(plan, "mediated", STATE_YES,
                      "Guests get no precise samples while the host takes its own. If it does that "
                      "all day, run 'pebsprobe setup --mediated'.");
    return inputs->mediated && is_there;
}

/* Each stays on once it has been asked for. */
static void plan_options(const struct setup_inputs *inputs, struct setup_plan *plan)
{
    bool with_pt = inputs->with_pt || strstr(inputs->setup.our_options, "guest_pt=1");
    bool mediated = plan_mediated(inputs, plan);
    static const char *const choices[2][2] = {
        { "full_pmu=1", "full_pmu=1" MEDIATED_OPTION },
        { "full_pmu=1 guest_pt=1", "full_pmu=1 guest_pt=1" MEDIATED_OPTION },
    };
    const char *options = choices[with_pt][mediated];

    if (!text_equal(inputs->setup.our_options, options))
        plan_add_step(
            plan, "options", COMMAND("modules", "configure", LOADER_PATH, options),
            "Have modprobe load them with %s, and the stock ones if ours fail.%s", options,
            mediated ? " Turn the NMI watchdog off, beside which no guest would start." : "");
}

static void plan_modules(const struct setup_inputs *inputs, struct setup_plan *plan)
{
    const struct setup *setup = &inputs->setup;
    const char *running = setup->running_kernel, *next = setup->next_kernel;
    size_t steps_before = plan->step_count;

    if (*setup->foreign_loader) {
        plan_add_note(
            plan, "modprobe-install", STATE_NO,
            "modprobe is set up to run '%s' for KVM. Take that line out to use our modules.",
            setup->foreign_loader);
        return;
    }
    if (!*next)
        plan_add_note(plan, "kernel-unfit", STATE_NO, "No kernel with modules is installed.");

    bool for_running = plan_kernel(inputs, running, setup->running_has_modules, plan);
    bool for_next = text_equal(running, next)
                        ? for_running
                        : plan_kernel(inputs, next, setup->next_has_modules, plan);
    if (!for_running && !for_next)
        return;

    plan_options(inputs, plan);

    bool is_stale = plan->step_count > steps_before || setup->modules_current != STATE_YES;
    if (!is_stale || !plan_key(inputs, for_next ? next : running, plan))
        return;
    if (for_running)
        plan_reload(setup, "our", plan);
    else
        plan_add_note(plan, "reboot", STATE_UNKNOWN,
                      "Our KVM modules are loaded when Linux %s boots.", next);
}

static void plan_qemu(const struct setup_inputs *inputs, struct setup_plan *plan)
{
    const struct emulator ours = emulator_from_facts(&inputs->facts);
    const char *stock = inputs->setup.stock_qemu;

    if (ours.has_pebs == STATE_YES && !ours.outdated)
        return;
    if (!*stock || inputs->setup.uses_apt != STATE_YES)
        plan_add_note(plan, "no-qemu", STATE_YES,
                      "Our QEMU, which saves and moves guests with PEBS, takes pebsprobe's Debian "
                      "packages and qemu-system-x86.");
    else if (plan_qemu_fits(stock, plan))
        plan_add_step(plan, "qemu", COMMAND("qemu", "add", stock),
                      "Install our QEMU %s beside the stock one, from a package or by building it, "
                      "which takes a quarter of an hour of one core. State of that series: %s.",
                      stock, qemu_series_tried(stock));
}

void plan_setup(const struct setup_inputs *inputs, struct setup_plan *plan)
{
    const struct traits cpu = traits_from_facts(&inputs->target);
    bool suits_modules = cpu.intel == STATE_YES && cpu.vmx != STATE_NO && can_run_modules(&cpu);
    char name[64];

    memset(plan, 0, sizeof(*plan));
    traits_describe_cpu(&cpu, name, sizeof(name));
    plan_resume(&inputs->setup, plan);
    plan_libvirt(&inputs->setup, plan);

    if (suits_modules)
        plan_modules(inputs, plan);
    if (suits_modules && can_give_pebs(&cpu))
        plan_qemu(inputs, plan);
    else
        plan_add_note(
            plan, "no-pebs", STATE_YES,
            "This host (%s) cannot give guests PEBS, so it needs %s. 'pebsprobe' says why.", name,
            suits_modules ? "our modules only for the LBR" : "neither our modules nor our QEMU");

    if (!inputs->for_other_host && plan_outcome(plan) != STATE_UNKNOWN)
        plan_add_step(plan, "verify", NULL, "Take real samples in a tiny guest.");
}
