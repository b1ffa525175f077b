/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/setup.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/host-facts.h"
#include "cli/module.h"
#include "doctor/collect.h"
#include "host/probe.h"
#include "report/verify.h"
#include "setup/run.h"
#include "setup/scripts.h"
#include "verify/last-run.h"

static int prepare(const struct invocation *call, struct setup_run *run, struct error *error)
{
    const char *from = call->option[OPTION_FROM], *packages = call->option[OPTION_PACKAGES];
    struct setup_inputs *inputs = &run->inputs;

    int r = from ? setup_load_target(from, cli_parse_cpudata, inputs, error) : 0;
    if (r > 0 && !call->option[OPTION_DRY_RUN])
        return error_set(error, -EINVAL, "the output of doctor goes only with --dry-run");
    if (r > 0)
        setup_run_plan(run);
    if (r != 0)
        return r;

    if (packages && (r = setup_use_packages(packages, error)) < 0)
        return r;
    probe_host(&inputs->facts);
    if (!from)
        inputs->target = inputs->facts;
    setup_collect(&inputs->facts, "", &inputs->setup);
    return setup_run_prepare(run, error);
}

static bool is_confirmed(void)
{
    char answer[16] = "";

    fputs("Go on? [y/N] ", stderr);
    return fgets(answer, sizeof(answer), stdin) && (*answer == 'y' || *answer == 'Y');
}

static enum state verify(struct setup_plan *plan, struct buffer *out)
{
    struct step *last = &plan->steps[plan->step_count - 1];
    struct verify_findings findings;
    struct evidence evidence;

    evidence_collect(&evidence);
    verify_judge(&evidence, &findings);
    last_run_store(&evidence.facts, &evidence.verdict, findings.overall);
    verify_write_text(&evidence, &findings, out);
    last->result = findings.overall == STATE_NO ? STEP_FAILED : STEP_DONE;
    return findings.overall;
}

static int carry_out(struct setup_run *run, bool as_json)
{
    struct setup_plan *plan = &run->plan;
    enum state verified = STATE_YES;
    AUTO_BUFFER out = { 0 };
    struct error error;

    int r = setup_run_execute(run, &error);
    if (r < 0)
        cli_fail("%s", error.message);
    else if (plan->step_count && text_equal(plan->steps[plan->step_count - 1].id, "verify"))
        verified = verify(plan, &out);

    if (as_json) {
        fputs(buffer_text(&out), stderr);
        buffer_clear(&out);
        setup_write_json(plan, &out);
    } else if (r == 0 && setup_run_changes_host(run)) {
        setup_write_notes(plan, &out);
    }
    return cli_print(&out, r < 0 ? EXIT_NO : cli_status(state_and(verified, plan_outcome(plan))));
}

static const char *find_misuse(const struct invocation *call)
{
    const char *request = call->option[OPTION_REQUEST];

    if (request && !text_equal(request, "pt"))
        return "setup gives all but pt unasked, so --request takes only that";
    if (!call->option[OPTION_BUILD_ONLY] &&
        (call->option[OPTION_KERNEL] || call->option[OPTION_QEMU]))
        return "--kernel and --qemu go with --build-only";
    if (!call->option[OPTION_DRY_RUN] && geteuid() != 0)
        return "setup must be run as root, except with --dry-run";
    return NULL;
}

int module_setup(const struct invocation *call)
{
    bool is_dry = call->option[OPTION_DRY_RUN], as_json = call->option[OPTION_JSON];
    CLEANUP(setup_run_clear)
    struct setup_run run = { { call->option[OPTION_UNDO], call->option[OPTION_REQUEST],
                               call->option[OPTION_MEDIATED], call->option[OPTION_BUILD_ONLY],
                               call->option[OPTION_KERNEL], call->option[OPTION_QEMU] } };
    AUTO_BUFFER plan = { 0 };
    struct error error;

    if (find_misuse(call))
        return cli_fail("%s", find_misuse(call));

    AUTO_CLOSE int lock = is_dry ? -1 : setup_lock(&error);
    if ((!is_dry && lock < 0) || prepare(call, &run, &error) < 0)
        return cli_fail("%s", error.message);

    if (is_dry && as_json) {
        setup_write_json(&run.plan, &plan);
    } else {
        setup_write_steps(&run.plan, &plan);
        setup_write_notes(&run.plan, &plan);
    }
    if (is_dry)
        return cli_print(&plan, cli_status(plan_outcome(&run.plan)));
    if (as_json)
        fputs(buffer_text(&plan), stderr);
    else if (cli_print(&plan, EXIT_YES) != EXIT_YES)
        return EXIT_USAGE;

    if (!setup_run_changes_host(&run) || call->option[OPTION_YES])
        return carry_out(&run, as_json);
    if (!isatty(STDIN_FILENO))
        return cli_fail("there is no terminal to ask on; give --yes");
    return is_confirmed() ? carry_out(&run, as_json) : EXIT_NO;
}
