/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/pool.h"

#include "base/text.h"
#include "host/cpu-model.h"

static uint32_t bit_if_on(const struct facts *facts, enum fact_id parameter, uint32_t bit)
{
    return facts_flag(facts, parameter) == STATE_YES ? bit : 0;
}

struct pool_key pool_key_from_facts(const struct facts *facts)
{
    const struct fact *leaf_1 = &facts->item[FACT_CPUID_1],
                      *leaf_a = &facts->item[FACT_KVM_CPUID_A];
    const struct fact *offer = &facts->item[FACT_KVM_PERF_CAPABILITIES];

    return (struct pool_key){
        .known = leaf_1->read && leaf_a->read && offer->read,
        .value = {
            [POOL_CPU] = leaf_1->leaf[EAX] & POOL_CPU_BITS,
            [POOL_CAPABILITIES] = (uint32_t)offer->number & POOL_CAPABILITY_BITS,
            [POOL_COUNTERS] = leaf_a->leaf[EAX],
            [POOL_FIXED_COUNTERS] = leaf_a->leaf[EDX],
            /* Our modules give it with adaptive PEBS, and nothing else gives that safely. */
            [POOL_LOAD_LATENCY] = !!(offer->number & PERF_CAP_BASELINE),
            [POOL_EXTRA_REGISTERS] = bit_if_on(facts, FACT_OFFCORE, POOL_EXTRA_OFFCORE) |
                                     bit_if_on(facts, FACT_FRONTEND, POOL_EXTRA_FRONTEND),
            [POOL_PT] = bit_if_on(facts, FACT_GUEST_PT, 1),
        },
    };
}

struct pool_key pool_key_for_guest(struct pool_key host, bool takes_pt)
{
    host.value[POOL_PT] &= takes_pt;
    return host;
}

static const char *cpu_name(const struct pool_key *key)
{
    const struct cpu_model *model = cpu_model_find(key->value[POOL_CPU]);

    return model ? model->name : "another CPU";
}

/* What an operator can switch on or off in our modules. */
static const struct pool_switch {
    enum pool_field field;
    uint32_t mask;
    const char *name;
} switches[] = {
    { POOL_CAPABILITIES, PERF_CAP_BASELINE, "adaptive PEBS" },
    { POOL_CAPABILITIES, PERF_CAP_METRICS, "top-down" },
    { POOL_CAPABILITIES, PERF_CAP_LBR_FORMAT(~0U), "LBR" },
    { POOL_CAPABILITIES, PERF_CAP_PEBS_VIA_PT, "PEBS output to PT" },
    { POOL_EXTRA_REGISTERS, POOL_EXTRA_OFFCORE, "off-core counting" },
    { POOL_EXTRA_REGISTERS, POOL_EXTRA_FRONTEND, "front-end counting" },
    { POOL_PT, 1, "Intel PT" },
};

static const struct pool_switch *find_switched(enum pool_field field, uint32_t had, uint32_t has)
{
    FOR_EACH(item, switches)
        if (item->field == field && !(had & item->mask) != !(has & item->mask))
            return item;
    return NULL;
}

bool pool_keys_differ(const struct pool_key *guest, const struct pool_key *host,
                      char out[static 160])
{
    const uint32_t *had = guest->value, *has = host->value;
    enum pool_field field = 0;

    while (field < POOL_FIELD_COUNT && pool_value_fits(field, had[field], has[field]))
        field++;
    if (!guest->known || !host->known || field == POOL_FIELD_COUNT)
        return false;

    const struct pool_switch *switched = find_switched(field, had[field], has[field]);
    if (field == POOL_CPU)
        text_format(out, 160, "it booted on %s, model 0x%x, and this is %s, model 0x%x",
                    cpu_name(guest), cpu_model_number(had[field]), cpu_name(host),
                    cpu_model_number(has[field]));
    else if (switched)
        text_format(out, 160, "it booted %s %s, and this host's KVM has it %s",
                    had[field] & switched->mask ? "with" : "without", switched->name,
                    has[field] & switched->mask ? "on" : "off");
    else
        text_format(out, 160, "%s: it booted with 0x%x, and this host has 0x%x",
                    pool_field_name(field), had[field], has[field]);
    return true;
}
