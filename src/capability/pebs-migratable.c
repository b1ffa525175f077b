/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PEBS in a guest that can be saved and moved. A guest cannot see it, so it has no trial. */
#include "capability/definition.h"
#include "host/emulator.h"

static void examine(struct findings *findings, const struct traits *host)
{
    const struct emulator emulator = emulator_from_facts(host->facts);

    findings_inherit(findings);
    block_if(findings, emulator.has_pebs == STATE_NO, REASON_NO_QEMU);
    if (emulator.has_pebs == STATE_UNKNOWN)
        need_fact(findings, host, FACT_QEMU_PEBS);
    if (emulator.outdated)
        reasons_add_detail(&findings->blockers, REASON_QEMU_OUTDATED, "%s against %s",
                           emulator.version, emulator.stock_version);
}

const struct capability_definition capability_PEBS_MIGRATABLE = { .examine = examine };
