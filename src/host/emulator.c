/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/emulator.h"

#include "base/text.h"

struct emulator emulator_from_facts(const struct facts *facts)
{
    struct emulator emulator = {
        /* A dump is taken for a host with stock software. */
        .has_pebs = facts->source == SOURCE_DUMP ? STATE_NO : facts_flag(facts, FACT_QEMU_PEBS),
        .outdated = facts_flag(facts, FACT_QEMU_OUTDATED) == STATE_YES,
    };

    text_copy(emulator.version, sizeof(emulator.version),
              facts_text(facts, FACT_QEMU_VERSION) ?: "");
    text_copy(emulator.stock_version, sizeof(emulator.stock_version),
              facts_text(facts, FACT_QEMU_STOCK_VERSION) ?: "");
    return emulator;
}

bool emulator_is_default(const char *path)
{
    static const char *const defaults[] = { "/usr/bin/qemu-system-x86_64", "/usr/bin/kvm",
                                            "/usr/bin/qemu-kvm", "/usr/libexec/qemu-kvm" };

    return TEXT_LOOKUP(defaults, path) >= 0;
}
