/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/verify.h"

#include "cli/cli.h"
#include "verify/last-run.h"

int command_verify(const struct invocation *call)
{
    struct verify_findings findings;
    struct evidence evidence;
    AUTO_BUFFER out = { 0 };

    evidence_collect(&evidence);
    verify_judge(&evidence, &findings);
    last_run_store(&evidence.facts, &evidence.verdict, findings.overall);
    (call->option[OPTION_JSON] ? verify_write_json : verify_write_text)(&evidence, &findings, &out);
    return cli_print(&out, cli_status(findings.overall));
}
