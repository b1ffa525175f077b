/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/traits.h"

#include "base/text.h"

/* An earlier one counts as stock KVM, since it leaks as that does. */
#define OUR_MODULE_VERSION 2

const char *const host_class_names[CLASS_COUNT] = { "unknown", "no-pebs", "skylake-class",
                                                    "ept-friendly" };

static void read_vendor(const struct facts *facts, char vendor[static 13])
{
    const uint32_t *leaf = facts->item[FACT_CPUID_0].leaf;

    memcpy(vendor, (uint32_t[]){ leaf[EBX], leaf[EDX], leaf[ECX] }, 12);
    vendor[12] = '\0';
}

static enum state has_pmu(const struct fact *leaf_a)
{
    uint32_t eax = leaf_a->leaf[EAX];

    return leaf_a->read ? state_of(CPUID_A_EAX_VERSION(eax) && CPUID_A_EAX_COUNTERS(eax))
                        : STATE_UNKNOWN;
}

static enum state has_debug_store(const struct fact *leaf_1)
{
    if (!leaf_1->read)
        return STATE_UNKNOWN;
    return state_of(leaf_1->leaf[EDX] & CPUID_1_EDX_DS && leaf_1->leaf[ECX] & CPUID_1_ECX_DTES64);
}

static void read_silicon(struct traits *traits)
{
    const struct facts *facts = traits->facts;
    const struct fact *leaf_a = &facts->item[FACT_CPUID_A];
    char vendor[13];

    read_vendor(facts, vendor);
    if (facts->item[FACT_CPUID_0].read)
        traits->intel = state_of(text_equal(vendor, "GenuineIntel"));
    if (traits->intel == STATE_YES && facts->item[FACT_CPUID_1].read)
        traits->model = cpu_model_find(facts->item[FACT_CPUID_1].leaf[EAX]);

    traits->nested = facts_leaf_bit(facts, FACT_CPUID_1, ECX, CPUID_1_ECX_HYPERVISOR);
    traits->vmx = facts_leaf_bit(facts, FACT_CPUID_1, ECX, CPUID_1_ECX_VMX);
    traits->hybrid = facts_leaf_bit(facts, FACT_CPUID_7, EDX, CPUID_7_EDX_HYBRID);
    traits->arch_lbr = facts_leaf_bit(facts, FACT_CPUID_7, EDX, CPUID_7_EDX_ARCH_LBR);
    traits->pt = facts_leaf_bit(facts, FACT_CPUID_7, EBX, CPUID_7_EBX_PT);
    traits->pmu = has_pmu(leaf_a);

    /* intel_ds_init(). The microcode exceptions in isolation_ucodes are all Skylake-class. */
    if (leaf_a->read)
        traits->isolation = state_of(CPUID_A_EAX_VERSION(leaf_a->leaf[EAX]) > 4);
}

static void read_kvm(struct traits *traits)
{
    const struct facts *facts = traits->facts;
    const struct fact *capabilities = &facts->item[FACT_KVM_PERF_CAPABILITIES];

    traits->kvm_asked = facts->item[FACT_KVM_CPUID_1].read || capabilities->read;
    traits->kvm_adaptive = facts_number_bit(facts, FACT_KVM_PERF_CAPABILITIES, PERF_CAP_BASELINE);
    traits->our_module = facts->item[FACT_MODULE_VERSION].number >= OUR_MODULE_VERSION;
    traits->our_adaptive = traits->our_module && facts_flag(facts, FACT_ADAPTIVE_PEBS) == STATE_YES;
    traits->mediated = facts_flag(facts, FACT_MEDIATED_PMU) == STATE_YES;
    traits->our_pt = traits->our_module && facts_flag(facts, FACT_GUEST_PT) == STATE_YES;

    if (capabilities->read) {
        traits->kvm_pebs = state_of(PERF_CAP_PEBS_FORMAT(capabilities->number));
        traits->kvm_lbr = state_of(PERF_CAP_LBR_FORMAT(capabilities->number));
    } else if (has_debug_store(&facts->item[FACT_KVM_CPUID_1]) == STATE_NO) {
        /* vmx_set_cpu_caps() offers DS and DTES64 exactly when it offers PEBS. */
        traits->kvm_pebs = STATE_NO;
    }

    /* Leaf 0xA is Intel's. Before Linux 5.18, KVM_CAP_PMU_CAPABILITY reads 0 with the PMU on. */
    if (traits->intel != STATE_NO)
        traits->kvm_pmu = has_pmu(&facts->item[FACT_KVM_CPUID_A]);
    else if (facts_flag(facts, FACT_KVM_PMU_CAPABILITY) == STATE_YES)
        traits->kvm_pmu = STATE_YES;
    if (facts_flag(facts, FACT_ENABLE_PMU) == STATE_NO)
        traits->kvm_pmu = STATE_NO;
}

static void read_format(struct traits *traits)
{
    const struct fact *raw = &traits->facts->item[FACT_PERF_CAPABILITIES];

    traits->format = PERF_CAP_PEBS_FORMAT(traits->facts->item[FACT_KVM_PERF_CAPABILITIES].number);
    if (traits->format != PEBS_FORMAT_ARCHITECTURAL && PERF_CAP_PEBS_FORMAT(raw->number))
        traits->format = PERF_CAP_PEBS_FORMAT(raw->number);
    if (!traits->format && traits->model && traits->model->format) {
        traits->format = traits->model->format;
        traits->format_assumed = true;
    }
}

/* A CPU with architectural PEBS says that it has none of the older kind. */
static enum state has_pebs(const struct traits *traits)
{
    if (!traits_has_arch_pebs(traits) &&
        facts_number_bit(traits->facts, FACT_MISC_ENABLE, MISC_ENABLE_NO_PEBS) == STATE_YES)
        return STATE_NO;
    return has_debug_store(&traits->facts->item[FACT_CPUID_1]);
}

static enum host_class classify(const struct traits *traits)
{
    const struct cpu_model *model = traits->model;
    unsigned format = traits->format;

    if (traits->intel != STATE_YES || traits->pebs == STATE_UNKNOWN)
        return traits->intel == STATE_NO ? CLASS_NO_PEBS : CLASS_UNKNOWN;
    /* A hypervisor hides the bits, which says nothing about the silicon. */
    if (traits->pebs == STATE_NO)
        return traits->nested == STATE_YES ? CLASS_UNKNOWN : CLASS_NO_PEBS;

    if ((model && model->silicon == SILICON_NOT_EPT_FRIENDLY) || (format > 0 && format < 4))
        return CLASS_SKYLAKE;
    if ((model && model->silicon == SILICON_EPT_FRIENDLY) || format == 5 || format == 6)
        return CLASS_EPT_FRIENDLY;
    if (format == PEBS_FORMAT_ARCHITECTURAL)
        return traits->our_adaptive ? CLASS_EPT_FRIENDLY : CLASS_UNKNOWN;
    /* For a CPU or a format that is newer than our table, the kernel knows better. */
    bool vouched_for =
        traits->kvm_pebs == STATE_YES || facts_flag(traits->facts, FACT_PEBS_VMX) == STATE_YES;
    if (vouched_for && traits->nested == STATE_NO && (!model || format > 6))
        return CLASS_EPT_FRIENDLY;
    return model && format == 4 ? CLASS_SKYLAKE : CLASS_UNKNOWN;
}

struct traits traits_from_facts(const struct facts *facts)
{
    struct traits traits = {
        .facts = facts,
        .kernel = kernel_parse(facts_text(facts, FACT_KERNEL_RELEASE),
                               facts_text(facts, FACT_KERNEL_VERSION)),
    };

    read_silicon(&traits);
    read_kvm(&traits);
    read_format(&traits);
    traits.pebs = has_pebs(&traits);
    traits.class = classify(&traits);
    return traits;
}

void traits_describe_cpu(const struct traits *traits, char *out, size_t size)
{
    const struct fact *leaf_1 = &traits->facts->item[FACT_CPUID_1];
    const char *brand = facts_text(traits->facts, FACT_CPU_BRAND);
    char vendor[13];

    read_vendor(traits->facts, vendor);
    if (traits->model || brand)
        text_format(out, size, "%s", traits->model ? traits->model->name : brand);
    else if (leaf_1->read && *vendor)
        text_format(out, size, "%s family %u model 0x%02x", vendor, cpu_family(leaf_1->leaf[EAX]),
                    cpu_model_number(leaf_1->leaf[EAX]));
    else
        text_format(out, size, "unknown");
}
