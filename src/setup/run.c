/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/run.h"

#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "doctor/collect.h"
#include "setup/guests.h"
#include "setup/scripts.h"

void setup_run_clear(struct setup_run *run)
{
    connection_release(&run->connection);
}

int setup_load_target(const char *path, cpudata_parser *parse_cpudata, struct setup_inputs *inputs,
                      struct error *error)
{
    const char *name = file_display_name(path);
    AUTO_BUFFER text = { 0 };

    inputs->for_other_host = true;
    int r = file_read(path, &text, error);
    if (r == 0)
        r = facts_parse(name, &text, NULL, parse_cpudata, &inputs->target, error);
    inputs->facts = inputs->target;
    return r < 0 ? r : setup_parse(name, &text, &inputs->setup, error) == 0;
}

void setup_run_plan(struct setup_run *run)
{
    const struct setup_options *options = &run->options;

    run->inputs.with_pt = options->with_pt;
    run->inputs.mediated = options->mediated;
    if (options->undo)
        plan_undo(&run->inputs, &run->guests, &run->plan);
    else if (options->build_only)
        plan_packages(&run->inputs, options->build_only, options->kernel, options->qemu,
                      &run->plan);
    else
        plan_setup(&run->inputs, &run->plan);
}

static int find_guests(struct setup_run *run, struct error *error)
{
    if (*run->inputs.setup.libvirt_error)
        return 0;
    if (virEventRegisterDefaultImpl() < 0)
        return error_set(error, -EIO, "%s", virGetLastErrorMessage());
    run->connection = connection_open("qemu:///system", true, error);
    return run->connection
               ? guests_find_dependent(run->connection, &run->inputs.facts, &run->guests, error)
               : -EIO;
}

int setup_run_prepare(struct setup_run *run, struct error *error)
{
    int r = run->options.undo ? find_guests(run, error) : 0;

    setup_run_plan(run);
    for (size_t i = 0; r == 0 && geteuid() == 0 && i < run->plan.step_count; i++) {
        const char *release = step_kernel(&run->plan.steps[i]);

        if (release) {
            fprintf(stderr, "Checking whether the modules fit Linux %s.\n", PRINTABLE(release));
            r = setup_try_kernel(release, &run->inputs, error);
        }
    }
    setup_run_plan(run);
    return r;
}

bool setup_run_changes_host(const struct setup_run *run)
{
    return run->plan.step_count && !text_equal(run->plan.steps->id, "verify");
}

/* Only the finished modules tell which key has signed them. It may be one that is enrolled. */
static void replan_after_key(struct setup_run *run, size_t done)
{
    struct setup_plan rest;

    setup_collect(&run->inputs.facts, "", &run->inputs.setup);
    if (run->inputs.setup.key_enrolled != STATE_YES)
        return;
    plan_setup(&run->inputs, &rest);
    plan_replace_rest(&run->plan, done, &rest);
}

int setup_run_execute(struct setup_run *run, struct error *error)
{
    struct setup_plan *plan = &run->plan;
    bool has_begun = plan->step_count || plan_outcome(plan) == STATE_UNKNOWN;

    int r =
        has_begun && !run->options.build_only ? setup_mark_undoing(run->options.undo, error) : 0;
    for (size_t i = 0; r == 0 && i < plan->step_count; i++) {
        struct step *step = &plan->steps[i];

        if (text_equal(step->id, "verify"))
            break;
        /* A script may restart libvirt, and to close a dead connection raises SIGPIPE. */
        if (step->command[0] && run->connection)
            virConnectClose(TAKE(run->connection));
        fprintf(stderr, "== Step %zu of %zu: %s\n", i + 1, plan->step_count, step->id);
        r = step->command[0] ? step_run_script(step, error)
                             : guests_make_independent(run->connection, &run->inputs.facts, error);
        step->result = r < 0 ? STEP_FAILED : STEP_DONE;
        if (r == 0 && text_equal(step->id, "key"))
            replan_after_key(run, i + 1);
    }
    return r;
}
