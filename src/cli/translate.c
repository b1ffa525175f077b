/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/translation-json.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/module.h"
#include "cli/planning.h"
#include "report/decision-text.h"

/* patch ends a name at a blank, unless it is quoted like a C string, as diff does for a real file.
 */
static void write_label(const char *name, struct buffer *out)
{
    if (!strpbrk(name, " \"\\") && text_equal(name, PRINTABLE(name))) {
        buffer_puts(out, name);
        return;
    }

    buffer_puts(out, "\"");
    for (; *name; name++) {
        bool plain = *name >= ' ' && *name <= '~' && !strchr("\"\\", *name);

        buffer_printf(out, plain ? "%c" : "\\%03o", (unsigned char)*name);
    }
    buffer_puts(out, "\"");
}

static int print_diff(const char *file, const struct buffer *before, const struct buffer *after)
{
    CLEANUP(process_result_clear) struct process_result result = { 0 };
    AUTO_BUFFER label = { 0 };
    char path[64];

    write_label(file, &label);
    if (label.failed)
        return cli_fail("out of memory");

    /* If our caller ignores it, no exit status can be had. */
    signal(SIGCHLD, SIG_DFL);

    AUTO_CLOSE int fd = file_in_memory(before->data, before->size);
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), fd);

    const char *const argv[] = { "/usr/bin/diff", "-u",       "--text", "--label", label.data,
                                 "--label",       label.data, path,     "-",       NULL };
    int r = fd < 0 ? fd
                   : process_run(argv, (const char *[]){ "LC_ALL=C", NULL }, after->data,
                                 after->size, 60, &result);
    if (r < 0 || (unsigned)process_exit_code(&result) > 1)
        return cli_fail("%s failed: %s", argv[0],
                        r < 0 ? strerror(-r) : buffer_text(&result.errors));
    return cli_print(&result.output, EXIT_YES);
}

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
    AUTO_BUFFER input = { 0 };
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
    } else if (r == 0 && (domain_may_opt_in(&domain) || named_files)) {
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
    if (call->option[OPTION_DIFF])
        return result.xml.size ? print_diff(path, &input, &result.xml) : EXIT_YES;
    return cli_print(result.xml.size ? &result.xml : &input, EXIT_YES);
}
