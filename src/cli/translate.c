/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/translation-json.h"

#include "base/diff.h"
#include "base/file.h"
#include "cli/module.h"
#include "cli/planning.h"
#include "policy/policy-file.h"
#include "report/decision-text.h"

static int print_json(const struct domain *domain, const struct verdict *verdict,
                      const struct translation *result)
{
    bool refused = result->decision.outcome == OUTCOME_REFUSED;
    const struct buffer *xml = result->xml.size ? &result->xml : &domain->document.text;
    AUTO_BUFFER out = { 0 };

    translation_write_json(result, domain->name, verdict, refused ? "" : xml->data, &out);
    return cli_print(&out, refused ? EXIT_NO : EXIT_YES);
}

int module_translate(const struct invocation *call)
{
    const char *path = call->argument_count ? call->arguments[0] : "-";
    CLEANUP(domain_clear) struct domain domain = { 0 };
    CLEANUP(context_clear) struct context context = { 0 };
    CLEANUP(translation_clear) struct translation result = { 0 };
    AUTO_BUFFER input = { 0 }, diff = { 0 };
    struct error error;

    if (planning_check_input(call, path, &error) < 0)
        return cli_fail("%s", error.message);

    if (call->option[OPTION_JSON] && call->option[OPTION_DIFF])
        return cli_fail("--json and --diff cannot be combined");

    int r = file_read(path, &input, &error);
    if (r == 0)
        r = domain_parse(file_display_name(path), &input, &domain, &error);

    /* Files named on the command line are checked even if the domain has no need of them. */
    bool named_files = call->option[OPTION_POLICY] || call->option[OPTION_FROM];
    if (r == 0 && call->option[OPTION_REVERSE]) {
        r = domain_reverse(&domain, &result, &error);
    } else if (r == 0 && (named_files || policy_may_concern(NULL, &domain))) {
        r = planning_load(call, (struct context_options){ CONTEXT_DEFINE }, &context, &error);
        if (r == 0)
            r = domain_translate(&domain, &context.host, &context.policy, &result, &error);
    }
    if (r < 0)
        return cli_fail("%s", error.message);

    if (call->option[OPTION_JSON])
        return print_json(&domain, &context.host, &result);
    if (planning_report(&result.decision, domain.name, SYNTAX_XML) != EXIT_YES)
        return EXIT_NO;
    if (!call->option[OPTION_DIFF])
        return cli_print(result.xml.size ? &result.xml : &input, EXIT_YES);
    if (result.xml.size && diff_write(path, &input, &result.xml, &diff, &error) < 0)
        return cli_fail("%s", error.message);
    return cli_print(&diff, EXIT_YES);
}
