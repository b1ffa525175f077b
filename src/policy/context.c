/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/context.h"

#include "base/file.h"
#include "base/text.h"
#include "host/cpudata.h"
#include "host/forecast.h"
#include "host/load.h"
#include "host/probe.h"
#include "policy/policy-file.h"

static bool load_dry_run(struct context *context, struct facts *facts)
{
    struct error cause, error;

    int r = file_require_regular(context->dry_run, &cause);
    if (r == 0)
        r = facts_load(context->dry_run, NULL, cpudata_parse, facts, &cause);
    if (r < 0) {
        error_format(&error, "the policy's <dry-run>: %s", cause.message);
        policy_mark_broken(&context->policy, r, &error);
    }
    return r == 0;
}

static bool is_without_ours(const struct context_options *options)
{
    if (options->ours != STATE_UNKNOWN)
        return options->ours == STATE_NO;
    return options->use == CONTEXT_DEFINE && !options->host_file && access(UNDOING_PATH, F_OK) == 0;
}

int context_load(const struct context_options *options, struct context *context,
                 struct error *error)
{
    struct facts facts;

    policy_load(options->policy, &context->policy);
    context->dry_run = TAKE(context->policy.capture);

    if (options->use == CONTEXT_START) {
        probe_host(&facts);
    } else if (options->host_file) {
        int r = facts_load(options->host_file, options->kernel, cpudata_parse, &facts, error);
        if (r < 0)
            return r;
    } else if (options->use != CONTEXT_DEFINE || !context->dry_run ||
               !load_dry_run(context, &facts)) {
        if (options->live)
            facts = *options->live;
        else
            (options->probe ? options->probe : probe_host)(&facts);
    }

    if (options->own_qemu || is_without_ours(options))
        facts_without_our_qemu(&facts);
    if (is_without_ours(options))
        facts_without_modules(&facts);
    verdict_decide(&facts, &context->host);
    text_copy(context->name, sizeof(context->name), facts_text(&facts, FACT_HOSTNAME) ?: "");
    if (options->use == CONTEXT_START) {
        context->host.memory_held = probe_memory_held();
        /* The verdict itself tells of the watchdog. */
        context->host.pmu_busy =
            facts_flag(&facts, FACT_NMI_WATCHDOG) != STATE_YES && probe_pmu_is_busy(&facts);
    }
    return 0;
}

void context_clear(struct context *context)
{
    policy_clear(&context->policy);
    free(TAKE(context->dry_run));
}
