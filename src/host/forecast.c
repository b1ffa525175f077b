/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/forecast.h"

#include "host/kernel.h"

#define CAUSE "in a forecast"

void facts_without_modules(struct facts *facts)
{
    uint64_t *offered = &facts->item[FACT_KVM_PERF_CAPABILITIES].number;

    if (!facts->item[FACT_MODULE_VERSION].read)
        return;

    *offered &= ~(uint64_t)(PERF_CAP_BASELINE | PERF_CAP_METRICS | PERF_CAP_PEBS_VIA_PT);
    if (facts_flag(facts, FACT_ARCH_LBR) == STATE_YES)
        *offered &= ~(uint64_t)LBR_FORMAT_ARCHITECTURAL;
    if (facts_flag(facts, FACT_GUEST_PT) == STATE_YES)
        facts->item[FACT_KVM_CPUID_7].leaf[EBX] &= ~CPUID_7_EBX_PT;
    for (enum fact_id id = FACT_MODULE_VERSION; id <= FACT_PEBS_VMX; id++)
        facts_set_unread(facts, id, CAUSE);
}

void facts_without_our_qemu(struct facts *facts)
{
    facts_set_number(facts, FACT_QEMU_PEBS, 0);
    facts_set_number(facts, FACT_QEMU_OUTDATED, 0);
}

void facts_with_stock_kernel(struct facts *facts, const char *release)
{
    const struct kernel now = kernel_parse(facts_text(facts, FACT_KERNEL_RELEASE), NULL);

    facts_without_modules(facts);
    facts_set_text(facts, FACT_KERNEL_RELEASE, release);
    facts_set_unread(facts, FACT_KERNEL_VERSION, CAUSE);

    /* What KVM offers today says little of an earlier series. */
    if (kernel_at_least(kernel_parse(release, NULL), now.major, now.minor) == STATE_NO)
        for (enum fact_id id = 0; id < FACT_COUNT; id++)
            if (fact_definitions[id].interface == FROM_KVM)
                facts_set_unread(facts, id, CAUSE);
}
