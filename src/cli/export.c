/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/export.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/host-facts.h"
#include "cli/module.h"

int command_export(const struct invocation *call)
{
    int format = TEXT_LOOKUP(export_names, call->arguments[0]);
    const char *path = call->option[OPTION_OUTPUT];
    struct live_readings live = { 0 };
    AUTO_BUFFER out = { 0 };
    struct verdict verdict;
    struct facts facts;
    struct error error;

    if (format < 0)
        return cli_fail("the format must be prometheus, nfd or nova, not '%s'", call->arguments[0]);
    if (cli_load_facts(call, &facts, &error) < 0)
        return cli_fail("%s", error.message);

    verdict_decide(&facts, &verdict);
    if (facts.source == SOURCE_LIVE)
        live = (struct live_readings){ losses_of_all_guests(), last_run_read(&facts, &verdict) };
    export_write((enum export_format)format, &facts, &verdict, &live, &out);

    if (format == EXPORT_PROMETHEUS &&
        (!call->option[OPTION_FROM] || call->option[OPTION_CONNECT])) {
        __typeof__(module_write_metrics) *write =
            MODULE_FUNCTION("libvirt", module_write_metrics, &error);
        if (!write)
            return cli_fail("%s", error.message);
        write(call, &facts, &out);
    }
    if (out.failed || !path || text_equal(path, "-"))
        return cli_print(&out, EXIT_YES);
    return file_replace(path, &out, &error) < 0 ? cli_fail("%s", error.message) : EXIT_YES;
}
