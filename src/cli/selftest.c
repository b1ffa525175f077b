/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/selftest.h"

#include "cli/cli.h"
#include "selftest/collect.h"

int command_selftest(const struct invocation *call)
{
    struct observations seen;
    struct diagnosis diagnosis;
    AUTO_BUFFER out = { 0 };

    trials_run(&seen);
    diagnose(&seen, &diagnosis);
    (call->option[OPTION_JSON] ? selftest_write_json : selftest_write_text)(&seen, &diagnosis,
                                                                            &out);
    return cli_print(&out, cli_status(diagnosis.capability[CAPABILITY_PEBS]->state));
}
