/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/export.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/host-facts.h"

int command_export(const struct invocation *call)
{
    int format = TEXT_LOOKUP(export_names, call->arguments[0]);
    const char *path = call->option[OPTION_OUTPUT];
    AUTO_BUFFER out = { 0 };
    struct verdict verdict;
    struct error error;

    if (format < 0)
        return cli_fail("the format must be prometheus, nfd or nova, not '%s'", call->arguments[0]);
    if (cli_load_verdict(call, &verdict, &error) < 0)
        return cli_fail("%s", error.message);

    const struct losses losses =
        verdict.source == SOURCE_LIVE ? losses_of_all_guests() : (struct losses){ 0 };
    if (export_write((enum export_format)format, &verdict, &losses, &out) < 0 || !path ||
        text_equal(path, "-"))
        return cli_print(&out, EXIT_YES);
    return file_replace(path, &out, &error) < 0 ? cli_fail("%s", error.message) : EXIT_YES;
}
