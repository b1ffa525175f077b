/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packages for hosts that have no compiler. The CPU of the one that builds them does not matter. */
#include "setup/planning.h"

void plan_packages(const struct setup_inputs *inputs, const char *directory, const char *kernel,
                   const char *qemu, struct setup_plan *plan)
{
    const struct setup *setup = &inputs->setup;

    memset(plan, 0, sizeof(*plan));
    kernel = kernel ?: setup->next_kernel;
    qemu = qemu ?: setup->stock_qemu;
    if (setup->uses_apt != STATE_YES)
        plan_add_note(plan, "packages", STATE_NO, "This takes pebsprobe's Debian packages.");
    if (!*kernel)
        plan_add_note(plan, "kernel-unfit", STATE_NO,
                      "No kernel is installed. Name one with --kernel.");
    if (plan->note_count || !plan_kernel_fits(inputs, kernel, plan) ||
        (*qemu && !plan_qemu_fits(qemu, plan)))
        return;

    plan_resume(setup, plan);
    plan_add_step(plan, "modules", COMMAND("modules", "package", kernel, directory),
                  "Install the builder and the headers of Linux %s, and build a package of signed "
                  "modules.",
                  kernel);
    if (*qemu)
        plan_add_step(
            plan, "qemu", COMMAND("qemu", "package", qemu, directory),
            "Install the builder and the build dependencies of QEMU %s, and build a package "
            "of ours.",
            qemu);
    else
        plan_add_note(plan, "no-qemu", STATE_YES,
                      "No QEMU is installed, and none is named with --qemu.");
    plan_add_step(plan, "sign", COMMAND("key", "sign", directory), "Sign the packages in %s.",
                  directory);
}
