/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/facts.h"

#include "base/text.h"

#define PARAMETER(module, name)                               \
    {                                                         \
        module "." name, FACT_TYPE_NUMBER, FROM_FILE,         \
            .path = "/sys/module/" module "/parameters/" name \
    }

/* The package of our QEMU writes these when it is installed, and when the stock one changes. */
#define QEMU_NOTE(name, type)                                                  \
    {                                                                          \
        "qemu." name, type, FROM_FILE, .path = "/var/lib/pebsprobe-qemu/" name \
    }

const struct fact_definition fact_definitions[FACT_COUNT] = {
    [FACT_HOSTNAME] = { "hostname", FACT_TYPE_TEXT, FROM_SYSTEM },
    [FACT_KERNEL_RELEASE] = { "kernel.release", FACT_TYPE_TEXT, FROM_SYSTEM },
    [FACT_KERNEL_VERSION] = { "kernel.version", FACT_TYPE_TEXT, FROM_SYSTEM },
    [FACT_CPU_BRAND] = { "cpuid.brand", FACT_TYPE_TEXT, FROM_SYSTEM },
    [FACT_CPUID_0] = { "cpuid.0x0", FACT_TYPE_LEAF, FROM_CPUID, 0 },
    [FACT_CPUID_1] = { "cpuid.0x1", FACT_TYPE_LEAF, FROM_CPUID, 1 },
    [FACT_CPUID_7] = { "cpuid.0x7", FACT_TYPE_LEAF, FROM_CPUID, 7 },
    [FACT_CPUID_A] = { "cpuid.0xa", FACT_TYPE_LEAF, FROM_CPUID, 0xa },
    /* It announces leaf 0x23, which from Sierra Forest on lists the counters in place of 0xA. */
    [FACT_CPUID_7_1] = { "cpuid.0x7.0x1", FACT_TYPE_LEAF, FROM_CPUID, 7, .subleaf = 1 },
    [FACT_MISC_ENABLE] = { "msr.0x1a0", FACT_TYPE_NUMBER, FROM_MSR, MSR_MISC_ENABLE },
    [FACT_PERF_CAPABILITIES] = { "msr.0x345", FACT_TYPE_NUMBER, FROM_MSR, MSR_PERF_CAPABILITIES },
    [FACT_KVM_CPUID_1] = { "kvm.cpuid.0x1", FACT_TYPE_LEAF, FROM_KVM, 1 },
    [FACT_KVM_CPUID_7] = { "kvm.cpuid.0x7", FACT_TYPE_LEAF, FROM_KVM, 7 },
    [FACT_KVM_CPUID_A] = { "kvm.cpuid.0xa", FACT_TYPE_LEAF, FROM_KVM, 0xa },
    [FACT_KVM_CPUID_80000007] = { "kvm.cpuid.0x80000007", FACT_TYPE_LEAF, FROM_KVM, 0x80000007 },
    [FACT_KVM_PERF_CAPABILITIES] = { "kvm.msr.0x345", FACT_TYPE_NUMBER, FROM_KVM },
    [FACT_KVM_PMU_CAPABILITY] = { "kvm.pmu_capability", FACT_TYPE_NUMBER, FROM_KVM },
    [FACT_ENABLE_PMU] = PARAMETER("kvm", "enable_pmu"),
    [FACT_EPT] = PARAMETER("kvm_intel", "ept"),
    [FACT_MEDIATED_PMU] = PARAMETER("kvm_intel", "enable_mediated_pmu"),
    [FACT_PT_MODE] = PARAMETER("kvm_intel", "pt_mode"),
    [FACT_MODULE_VERSION] = PARAMETER("kvm_intel", "pebsprobe_version"),
#define SWITCH_FACT(name, code, ...) [FACT_##code] = PARAMETER("kvm_intel", #name),
    PEBSPROBE_SWITCHES(SWITCH_FACT)[FACT_PEBS_VMX] = PARAMETER("kvm_intel", "pebs_vmx"),
    [FACT_NMI_WATCHDOG] = { "nmi_watchdog", FACT_TYPE_NUMBER, FROM_FILE,
                            .path = "/proc/sys/kernel/nmi_watchdog" },
    [FACT_MEMORY_TOTAL] = { "memory.total", FACT_TYPE_NUMBER, FROM_SYSTEM },
    [FACT_SECURE_BOOT] = { "secure_boot", FACT_TYPE_NUMBER, FROM_SYSTEM },
    [FACT_LOCKDOWN] = { "lockdown", FACT_TYPE_TEXT, FROM_FILE,
                        .path = "/sys/kernel/security/lockdown" },
    [FACT_SIGNATURES_ENFORCED] = PARAMETER("module", "sig_enforce"),
    [FACT_QEMU_PEBS] = QEMU_NOTE("pebs", FACT_TYPE_NUMBER),
    [FACT_QEMU_VERSION] = QEMU_NOTE("version", FACT_TYPE_TEXT),
    [FACT_QEMU_STOCK_VERSION] = QEMU_NOTE("stock-version", FACT_TYPE_TEXT),
    [FACT_QEMU_OUTDATED] = QEMU_NOTE("outdated", FACT_TYPE_NUMBER),
};

const char *const source_names[SOURCE_COUNT] = { "live", "capture", "dump" };
const char *const origin_names[ORIGIN_COUNT] = { "recorded", "emulated", "constructed" };

void facts_init(struct facts *facts, enum source source, const char *cause)
{
    memset(facts, 0, sizeof(*facts));
    facts->source = source;
    facts_set_unread(facts, 0, "%s", cause);
    for (size_t id = 1; id < FACT_COUNT; id++)
        facts->item[id] = facts->item[0];
}

static struct fact *reset(struct facts *facts, enum fact_id id, bool read)
{
    struct fact *fact = memset(&facts->item[id], 0, sizeof(*fact));

    fact->read = read;
    return fact;
}

void facts_set_unread(struct facts *facts, enum fact_id id, const char *format, ...)
{
    struct fact *fact = reset(facts, id, false);
    va_list arguments;

    va_start(arguments, format);
    text_vformat(fact->text, sizeof(fact->text), format, arguments);
    va_end(arguments);
}

void facts_set_number(struct facts *facts, enum fact_id id, uint64_t number)
{
    reset(facts, id, true)->number = number;
}

void facts_set_leaf(struct facts *facts, enum fact_id id, const uint32_t leaf[4])
{
    struct fact *fact = reset(facts, id, true);

    memcpy(fact->leaf, leaf, sizeof(fact->leaf));
}

void facts_set_text(struct facts *facts, enum fact_id id, const char *text)
{
    struct fact *fact = reset(facts, id, true);
    size_t size = strlen(text);

    if (size < sizeof(fact->text) && text_is_utf8(text))
        memcpy(fact->text, text, size + 1);
    else
        text_format(fact->text, sizeof(fact->text), "%s", text);
}

void facts_set_brand(struct facts *facts, const uint32_t registers[12])
{
    char brand[49] = "";

    memcpy(brand, registers, 48);
    for (size_t size = strlen(brand); size > 0 && brand[size - 1] == ' '; size--)
        brand[size - 1] = '\0';
    if (*brand)
        facts_set_text(facts, FACT_CPU_BRAND, brand + strspn(brand, " "));
}

const char *facts_text(const struct facts *facts, enum fact_id id)
{
    return facts->item[id].read ? facts->item[id].text : NULL;
}

bool facts_need_signed_modules(const struct facts *facts)
{
    const char *lockdown = facts_text(facts, FACT_LOCKDOWN);

    /* The mode that is in force stands in brackets. A distribution's kernel locks down under Secure
     * Boot. */
    return (lockdown ? !strstr(lockdown, "[none]")
                     : facts_flag(facts, FACT_SECURE_BOOT) == STATE_YES) ||
           facts_flag(facts, FACT_SIGNATURES_ENFORCED) == STATE_YES;
}

enum state facts_flag(const struct facts *facts, enum fact_id id)
{
    return facts_number_bit(facts, id, UINT64_MAX);
}

enum state facts_number_bit(const struct facts *facts, enum fact_id id, uint64_t mask)
{
    return facts->item[id].read ? state_of(facts->item[id].number & mask) : STATE_UNKNOWN;
}

enum state facts_leaf_bit(const struct facts *facts, enum fact_id id, enum cpuid_register reg,
                          uint32_t mask)
{
    return facts->item[id].read ? state_of(facts->item[id].leaf[reg] & mask) : STATE_UNKNOWN;
}
