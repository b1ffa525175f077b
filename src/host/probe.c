/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The only code that asks the machine anything. It reads, and holds nothing open afterwards. */
#include "host/probe.h"

#include <asm/bootparam.h>
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/stamp.h"
#include "base/text.h"
#include "host/emulator.h"

#define KVM_DEVICE "/dev/kvm"
#define KVM_REGISTERED "/sys/class/misc/kvm"
#define MSR_DEVICE "/dev/cpu/0/msr"
#define KVM_CPUID_ENTRIES_MAX 256
#define BOOT_PARAMETERS "/sys/kernel/boot_params/data"

/* enum efi_secureboot_mode */
#define SECURE_BOOT_UNKNOWN 1
#define SECURE_BOOT_ENABLED 3

static void set_interface_unread(struct facts *facts, enum fact_interface interface,
                                 const char *what, const char *cause)
{
    for (enum fact_id id = 0; id < FACT_COUNT; id++)
        if (fact_definitions[id].interface == interface)
            facts_set_unread(facts, id, "%s: %s", what, cause);
}

static void read_system(struct facts *facts)
{
    struct utsname names;
    struct sysinfo memory;

    if (uname(&names) == 0) {
        facts_set_text(facts, FACT_HOSTNAME, names.nodename);
        facts_set_text(facts, FACT_KERNEL_RELEASE, names.release);
        facts_set_text(facts, FACT_KERNEL_VERSION, names.version);
    }
    if (sysinfo(&memory) == 0)
        facts_set_number(facts, FACT_MEMORY_TOTAL, (uint64_t)memory.totalram * memory.mem_unit);
}

/* The kernel's own note. To read the EFI variable would call the firmware each time. */
static void read_secure_boot(struct facts *facts)
{
    AUTO_CLOSE int fd = open(BOOT_PARAMETERS, O_RDONLY | O_CLOEXEC);
    uint8_t mode;

    if (fd < 0 || pread(fd, &mode, 1, offsetof(struct boot_params, secure_boot)) != 1)
        facts_set_unread(facts, FACT_SECURE_BOOT, BOOT_PARAMETERS ": %s", strerror(errno));
    else if (mode != SECURE_BOOT_UNKNOWN)
        facts_set_number(facts, FACT_SECURE_BOOT, mode == SECURE_BOOT_ENABLED);
}

static void execute_cpuid(uint32_t index, uint32_t subleaf, uint32_t leaf[4])
{
    __cpuid_count(index, subleaf, leaf[EAX], leaf[EBX], leaf[ECX], leaf[EDX]);
}

static void read_cpuid(struct facts *facts)
{
    uint32_t brand[12];

    for (enum fact_id id = FACT_CPUID_0; fact_definitions[id].interface == FROM_CPUID; id++) {
        uint32_t leaf[4] = { 0 };

        /* Past the highest leaf, Intel CPUs repeat that leaf instead of giving zeros. */
        if (fact_definitions[id].index <= facts->item[FACT_CPUID_0].leaf[EAX])
            execute_cpuid(fact_definitions[id].index, fact_definitions[id].subleaf, leaf);
        facts_set_leaf(facts, id, leaf);
    }
    for (size_t i = 0; i < 3; i++)
        execute_cpuid(0x80000002 + (uint32_t)i, 0, brand + 4 * i);
    facts_set_brand(facts, brand);
}

static void read_msrs(struct facts *facts)
{
    AUTO_CLOSE int fd = open(MSR_DEVICE, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        set_interface_unread(facts, FROM_MSR, MSR_DEVICE, strerror(errno));
        return;
    }
    for (enum fact_id id = 0; id < FACT_COUNT; id++) {
        uint64_t value;

        if (fact_definitions[id].interface != FROM_MSR)
            continue;
        if (pread(fd, &value, sizeof(value), fact_definitions[id].index) == sizeof(value))
            facts_set_number(facts, id, value);
        else
            facts_set_unread(facts, id, MSR_DEVICE ": %s", strerror(errno));
    }
}

static void read_kvm_cpuid(struct facts *facts, int kvm)
{
    union {
        struct kvm_cpuid2 list;
        char room[sizeof(struct kvm_cpuid2) +
                  KVM_CPUID_ENTRIES_MAX * sizeof(struct kvm_cpuid_entry2)];
    } supported = { .room = { 0 } };

    supported.list.nent = KVM_CPUID_ENTRIES_MAX;
    if (ioctl(kvm, KVM_GET_SUPPORTED_CPUID, &supported) < 0) {
        set_interface_unread(facts, FROM_KVM, "KVM_GET_SUPPORTED_CPUID", strerror(errno));
        return;
    }
    for (enum fact_id id = FACT_KVM_CPUID_1; fact_definitions[id].type == FACT_TYPE_LEAF; id++) {
        /* A leaf that KVM does not list has nothing on offer. */
        facts_set_leaf(facts, id, (uint32_t[4]){ 0 });
        for (uint32_t i = 0; i < supported.list.nent; i++) {
            const struct kvm_cpuid_entry2 *entry = &supported.list.entries[i];

            if (entry->function == fact_definitions[id].index &&
                entry->index == fact_definitions[id].subleaf)
                facts_set_leaf(facts, id,
                               (uint32_t[]){ entry->eax, entry->ebx, entry->ecx, entry->edx });
        }
    }
}

/* On the system descriptor this is the value that KVM can give a guest: kvm_get_feature_msr(). */
static void read_kvm_perf_capabilities(struct facts *facts, int kvm)
{
    union {
        struct kvm_msrs list;
        char room[sizeof(struct kvm_msrs) + sizeof(struct kvm_msr_entry)];
    } msrs = { .room = { 0 } };

    msrs.list.nmsrs = 1;
    msrs.list.entries[0].index = MSR_PERF_CAPABILITIES;

    int count = ioctl(kvm, KVM_GET_MSRS, &msrs);
    if (count == 1)
        facts_set_number(facts, FACT_KVM_PERF_CAPABILITIES, msrs.list.entries[0].data);
    else
        facts_set_unread(facts, FACT_KVM_PERF_CAPABILITIES, "KVM_GET_MSRS: %s",
                         count < 0 ? strerror(errno) : "KVM does not know MSR 0x345");
}

static void read_kvm(struct facts *facts)
{
    /* Opening a static device node would make the kernel load the module behind it. */
    if (access(KVM_REGISTERED, F_OK) < 0) {
        set_interface_unread(facts, FROM_KVM, KVM_REGISTERED,
                             errno == ENOENT ? "KVM is not loaded" : strerror(errno));
        return;
    }

    AUTO_CLOSE int kvm = open(KVM_DEVICE, O_RDWR | O_CLOEXEC);
    if (kvm < 0) {
        set_interface_unread(facts, FROM_KVM, KVM_DEVICE, strerror(errno));
        return;
    }
    read_kvm_cpuid(facts, kvm);
    read_kvm_perf_capabilities(facts, kvm);

    int flags = ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_PMU_CAPABILITY);
    if (flags >= 0)
        facts_set_number(facts, FACT_KVM_PMU_CAPABILITY, (uint64_t)flags);
    else
        facts_set_unread(facts, FACT_KVM_PMU_CAPABILITY, "KVM_CHECK_EXTENSION: %s",
                         strerror(errno));
}

static void read_setting(struct facts *facts, enum fact_id id)
{
    const char *path = fact_definitions[id].path;
    char text[64] = "";
    uint64_t number;

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
        facts_set_unread(facts, id, "%s: %s", path, strerror(errno));
    else if (fact_definitions[id].type == FACT_TYPE_TEXT)
        facts_set_text(facts, id, strsep(&(char *){ text }, "\n"));
    else if (text[0] == 'Y' || text[0] == 'N')
        facts_set_number(facts, id, text[0] == 'Y');
    else if (text_read_number(text, 10, &number))
        facts_set_number(facts, id, number);
    else
        facts_set_unread(facts, id, "%s: unexpected value '%s'", path, text);
}

static void read_without_devices(struct facts *facts)
{
    facts_init(facts, SOURCE_LIVE, "the system did not say");
    read_system(facts);
    for (enum fact_id id = 0; id < FACT_COUNT; id++)
        if (fact_definitions[id].interface == FROM_FILE)
            read_setting(facts, id);
    if (access(OUR_QEMU_PATH, F_OK) < 0 && errno == ENOENT)
        facts_set_number(facts, FACT_QEMU_PEBS, 0);
}

void probe_host(struct facts *facts)
{
    read_without_devices(facts);
    read_secure_boot(facts);
    read_cpuid(facts);
    read_kvm(facts);
    read_msrs(facts);
}

uint64_t probe_stamp(void)
{
    /* A module that is loaded again gets new inodes, so even a quick reload shows. */
    static const char *const paths[] = { KVM_REGISTERED, KVM_DEVICE, MSR_DEVICE };
    struct facts facts;

    read_without_devices(&facts);

    uint64_t stamp = stamp_bytes(STAMP_START, &facts, sizeof(facts));
    FOR_EACH(path, paths)
        stamp = stamp_file(stamp, *path);
    return stamp;
}

uint64_t probe_memory_held(void)
{
    static const char *const keys[] = { "\nUnevictable:", "\nHugetlb:" };
    AUTO_BUFFER text = { 0 };
    struct error error;
    uint64_t held = 0;

    file_read("/proc/meminfo", &text, &error);
    FOR_EACH(key, keys) {
        const char *line = strstr(buffer_text(&text), *key);

        if (line)
            held += 1024 * strtoull(line + strlen(*key), NULL, 10);
    }
    return held;
}

bool probe_pmu_is_busy(const struct facts *facts)
{
    if (facts_flag(facts, FACT_MEDIATED_PMU) != STATE_YES)
        return false;

    AUTO_CLOSE int kvm = open(KVM_DEVICE, O_RDWR | O_CLOEXEC);
    AUTO_CLOSE int vm = ioctl(kvm, KVM_CREATE_VM, 0);

    /* Without the kernel's APIC, a guest gets no PMU. */
    if (ioctl(vm, KVM_ENABLE_CAP, &(struct kvm_enable_cap){ .cap = KVM_CAP_SPLIT_IRQCHIP }) < 0)
        return false;

    AUTO_CLOSE int vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
    return vcpu < 0 && errno == EBUSY;
}
