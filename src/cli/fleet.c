/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "base/text.h"
#include "cli/module.h"
#include "host/kernel.h"
#include "policy/policy-file.h"
#include "report/fleet.h"

#define PROGRESS_STEP 1000

static void show_progress(size_t files)
{
    if (files && files % PROGRESS_STEP == 0)
        fprintf(stderr, "\rRead %zu captures", files);
}

/* Names each file that was left out, and returns the exit status. */
static int report_problems(const struct fleet fleets[static 2])
{
    int status = EXIT_YES;

    for (const struct fleet *fleet = fleets; fleet < fleets + 2; fleet++)
        for (size_t i = 0; i < fleet->problem_count; i++)
            status = cli_fail("%s", fleet->problems[i].message);
    return status;
}

static int report(const struct invocation *call, const struct fleet_options *options,
                  struct fleet fleets[static 2])
{
    enum fleet_style style = call->option[OPTION_JSON]  ? FLEET_JSON
                             : call->option[OPTION_CSV] ? FLEET_CSV
                                                        : FLEET_TEXT;
    CLEANUP(analysis_clear) struct analysis analysis = { 0 };
    CLEANUP(comparison_clear) struct comparison comparison = { 0 };
    bool comparing = call->option[OPTION_DIFF] != NULL;
    const struct fleet_question question = { call->option[OPTION_FOR] ? options->goal.id : NULL,
                                             options->candidate };
    AUTO_BUFFER out = { 0 };
    int r = 0;

    for (size_t i = 0; r == 0 && i < call->argument_count; i++)
        r = fleet_load(&fleets[comparing ? i : 0], call->arguments[i], options);
    if (options->progress)
        fputs("\r\033[K", stderr);
    if (r == 0)
        r = comparing ? comparison_make(&fleets[0], &fleets[1], &comparison)
                      : fleet_analyse(&fleets[0], &analysis);
    if (r < 0)
        return cli_fail("out of memory");

    int status = report_problems(fleets);
    if (!fleets[0].member_count && !fleets[1].member_count)
        return status == EXIT_YES ? cli_fail("no captures found") : status;

    if (comparing)
        fleet_write_comparison(&comparison, &fleets[0], &fleets[1], style, &out);
    else
        fleet_write(&fleets[0], &analysis, question, style, &out);
    if (status == EXIT_YES && options->candidate && !comparing)
        status = cli_status(analysis.has_place);
    if (status == EXIT_YES && question.goal)
        status = cli_status(analysis.has_goal);
    return cli_print(&out, status);
}

int module_fleet(const struct invocation *call)
{
    CLEANUP(policy_clear) struct policy policy = { 0 };
    struct fleet_options options = { call->option[OPTION_KERNEL], NULL, &policy,
                                     isatty(STDERR_FILENO) ? show_progress : NULL };
    struct fleet fleets[2] = { 0 };
    struct candidate candidate;
    struct error error;

    if (call->option[OPTION_DIFF] && call->argument_count != 2)
        return cli_fail("usage: pebsprobe fleet --diff OLD NEW");
    if (goal_find(call->option[OPTION_FOR] ?: "pebs", &options.goal, &error) < 0)
        return cli_fail("%s", error.message);
    if (options.kernel && kernel_check_release(options.kernel, &error) < 0)
        return cli_fail("%s", error.message);
    if ((call->option[OPTION_DOMAIN] || call->option[OPTION_POLICY]) &&
        policy_load(call->option[OPTION_POLICY], &policy) < 0)
        return cli_fail("%s", policy.error.message);
    if (call->option[OPTION_DOMAIN]) {
        if (candidate_load(call->option[OPTION_DOMAIN], &policy, &candidate, &error) < 0)
            return cli_fail("%s", error.message);
        options.candidate = &candidate;
        if (candidate.running)
            fprintf(stderr, "pebsprobe: '%s' is running, so this says where it can move live\n",
                    PRINTABLE(candidate.guest.name));
    }

    int status = report(call, &options, fleets);
    FOR_EACH(fleet, fleets)
        fleet_clear(fleet);
    return status;
}
