/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fixtures.h"

#include "host/cpudata.h"
#include "test.h"

struct facts fixture_host(const char *name)
{
    struct facts facts;
    struct error error;
    char file[128];

    if (facts_load(test_data(text_format(file, sizeof(file), "captures/%s.json", name)), NULL,
                   cpudata_parse, &facts, &error) < 0) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    facts.source = SOURCE_LIVE;
    return facts;
}

struct facts fixture_offering(struct facts facts, uint64_t perf_capabilities)
{
    bool pebs = PERF_CAP_PEBS_FORMAT(perf_capabilities) != 0;

    facts_set_number(&facts, FACT_KVM_PERF_CAPABILITIES, perf_capabilities);
    facts.item[FACT_KVM_CPUID_1].leaf[ECX] = CPUID_1_ECX_PDCM | (pebs ? CPUID_1_ECX_DTES64 : 0);
    facts.item[FACT_KVM_CPUID_1].leaf[EDX] = pebs ? CPUID_1_EDX_DS : 0;
    return facts;
}

struct facts fixture_without_kvm(struct facts facts)
{
    for (enum fact_id id = 0; id < FACT_COUNT; id++)
        if (fact_definitions[id].interface == FROM_KVM)
            facts_set_unread(&facts, id, "/dev/kvm: Permission denied");
    return facts;
}

struct buffer fixture_buffer(const char *text)
{
    return (struct buffer){ .data = (char *)text, .size = strlen(text) };
}

const char *reason_ids(const struct reasons *reasons)
{
    static char ids[512];

    ids[0] = '\0';
    FOR_EACH_REASON(reason, reasons)
        text_format(ids + strlen(ids), sizeof(ids) - strlen(ids), "%s%s", *ids ? " " : "",
                    reason_id(reason));
    return ids;
}
