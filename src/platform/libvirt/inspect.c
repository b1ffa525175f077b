/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/libvirt/inspect.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "guest/qemu-arguments.h"
#include "host/emulator.h"
#include "platform/libvirt/pool-note.h"

/* As virScaleInteger(). What libvirt is going to reject anyway reads as 0. */
static uint64_t scale(const char *text, const char *unit)
{
    static const char prefixes[] = "kmgtpe";
    uint64_t bytes = 0;

    if (!text)
        return 0;
    text += strspn(text, TEXT_SPACE "+");
    if (!text_read_number(text, 10, &bytes))
        return isdigit((unsigned char)*text) ? UINT64_MAX : 0;

    unit = unit && *unit ? unit : "KiB";
    const char *prefix = strchr(prefixes, tolower((unsigned char)*unit));
    uint64_t base = strcasecmp(unit + 1, "b") == 0 ? 1000 : 1024;
    for (ptrdiff_t power = prefix ? prefix - prefixes + 1 : 0; power > 0; power--)
        if (__builtin_mul_overflow(bytes, base, &bytes))
            return UINT64_MAX;
    return bytes;
}

static uint64_t read_size(const xmlNode *node)
{
    char text[64];

    return xml_text(node, text, sizeof(text)) ? scale(text, xml_attribute(node, "unit"))
                                              : UINT64_MAX;
}

/* As virDomainDefPostParseMemory(): NUMA cells, where there are any, overrule <memory>. */
static void inspect_memory(xmlNode *root, struct guest *guest)
{
    uint64_t cells = 0, modules = 0, dax = 0, shared = 0;
    char text[64];

    FOR_EACH_CHILD(cell, xml_grandchild(root, "cpu", "numa"))
        cells =
            add_saturated(cells, scale(xml_attribute(cell, "memory"), xml_attribute(cell, "unit")));

    FOR_EACH_CHILD(device, xml_child(root, "devices")) {
        if (xml_is(device, "shmem"))
            shared = add_saturated(shared, read_size(xml_child(device, "size")));
        if (!xml_is(device, "memory"))
            continue;

        uint64_t size = read_size(xml_grandchild(device, "target", "size"));
        modules = add_saturated(modules, size);
        xml_text(xml_grandchild(device, "source", "path"), text, sizeof(text));
        dax = add_saturated(dax, path_is_dax(text) ? size : 0);
        guest->virtio_mem |= text_equal(xml_attribute(device, "model"), "virtio-mem");
    }

    uint64_t total = cells ? add_saturated(cells, modules) : read_size(xml_child(root, "memory"));
    uint64_t ram = total > dax && total != UINT64_MAX ? total - dax : total;
    guest->memory = add_saturated(ram, shared);
    guest->hugepage_memory = xml_grandchild(root, "memoryBacking", "hugepages") ? ram : 0;
    xml_text(xml_child(root, "vcpu"), text, sizeof(text));
    guest->vcpus = scale(text, "b");
    guest->hard_limit = read_size(xml_grandchild(root, "memtune", "hard_limit"));
    guest->locked = xml_grandchild(root, "memoryBacking", "locked") != NULL;
    guest->reports_free_pages = text_equal(
        xml_attribute(xml_grandchild(root, "devices", "memballoon"), "freePageReporting"), "on");
}

static enum state feature_state(xmlNode *cpu, const char *name)
{
    const xmlNode *feature = xml_child_with(cpu, "feature", "name", name);
    const char *policy = xml_attribute(feature, "policy");

    return feature ? state_of(!text_equal(policy, "disable") && !text_equal(policy, "forbid"))
                   : STATE_UNKNOWN;
}

/*
 * What qemuDomainDefSetDefaultCPU() fills in, which has check='full' while the guest runs. A user's
 * own qemu64 gets check='partial' on KVM.
 */
static bool is_libvirt_default(xmlNode *cpu, const char *model)
{
    return (text_equal(model, "qemu64") || text_equal(model, "qemu32")) &&
           (text_equal(xml_attribute(cpu, "check"), "none") ||
            text_equal(xml_attribute(cpu, "check"), "full")) &&
           text_equal(xml_attribute(xml_child(cpu, "model"), "fallback"), "forbid");
}

static void inspect_cpu(xmlNode *cpu, struct guest *guest)
{
    const char *mode = xml_attribute(cpu, "mode"), *migratable = xml_attribute(cpu, "migratable");
    const xmlNode *model = xml_child(cpu, "model");
    char vendor[32];

    guest->other_identity = !xml_text(model, guest->model, sizeof(guest->model));
    xml_text(xml_child(cpu, "vendor"), vendor, sizeof(vendor));
    guest->other_identity |=
        (*vendor && !text_equal(vendor, "Intel")) || xml_attribute(model, "vendor_id");

    if (text_equal(mode, "host-passthrough") || text_equal(mode, "maximum")) {
        guest->cpu = CPU_PASSTHROUGH;
        guest->other_identity = false; /* libvirt ignores it in these modes */
    } else if (text_equal(mode, "host-model")) {
        guest->cpu = CPU_HOST_MODEL;
    } else if (*guest->model && !is_libvirt_default(cpu, guest->model)) {
        guest->cpu = CPU_NAMED;
    }

    if (migratable)
        guest->migratable = state_of(!text_equal(migratable, "off"));
    guest->ds = feature_state(cpu, "ds");
    guest->dtes64 = feature_state(cpu, "dtes64");
    guest->pdcm = feature_state(cpu, "pdcm");
    guest->invtsc = feature_state(cpu, "invtsc");
    guest->intel_pt = feature_state(cpu, "intel-pt");
}

/* They come after libvirt's own, and so overrule the XML. */
static void inspect_arguments(const struct domain *domain, struct guest *guest)
{
    const char *const *words = domain->arguments.words;
    struct qemu_arguments arguments;

    if (!words)
        return;
    qemu_arguments_read(words, 0, &arguments, guest);
    guest->memory = add_saturated(guest->memory, arguments.backends);
    if (arguments.cpu)
        text_format(guest->cpu_argument, sizeof(guest->cpu_argument), "-cpu %s",
                    words[arguments.cpu]);
    if (arguments.overcommit && !arguments.locks) {
        const char *value = words[arguments.overcommit];

        guest->locked = false;
        text_format(guest->lock_argument, sizeof(guest->lock_argument),
                    "-overcommit %s lacks mem-lock=on", value);
        /* The comma would join the one that we add, as an escape. */
        if (*value == ',')
            text_copy(guest->override, sizeof(guest->override), guest->lock_argument);
    }

    /* We do not know every option that takes a value, so this does not rely on our reading. */
    for (size_t i = 0; words[i]; i++) {
        if ((arguments.cpu && i == arguments.cpu) ||
            (!strstr(words[i], "migratable") && !strstr(words[i], "-readconfig")))
            continue;
        if (!guest->override_unmasks)
            text_copy(guest->override, sizeof(guest->override), words[i]);
        guest->override_unmasks = true;
    }
}

static enum guest_emulator inspect_emulator(xmlNode *root, const char *arch)
{
    char path[256];

    xml_text(xml_grandchild(root, "devices", "emulator"), path, sizeof(path));
    if (text_equal(path, OUR_QEMU_PATH))
        return EMULATOR_OURS;
    /* For a 32-bit guest libvirt picks another binary. */
    return (*path ? emulator_is_default(path) : !arch || text_equal(arch, "x86_64"))
               ? EMULATOR_DEFAULT
               : EMULATOR_OTHER;
}

/* The others are software events, or come from the CPU's resource monitoring. */
static bool counts_hardware_events(xmlNode *root)
{
    static const char *const names[] = {
        "cpu_cycles",
        "instructions",
        "cache_references",
        "cache_misses",
        "branch_instructions",
        "branch_misses",
        "bus_cycles",
        "stalled_cycles_frontend",
        "stalled_cycles_backend",
        "ref_cpu_cycles",
    };

    FOR_EACH_CHILD(event, xml_child(root, "perf"))
        if (text_equal(xml_attribute(event, "enabled"), "yes") &&
            TEXT_LOOKUP(names, xml_attribute(event, "name")) >= 0)
            return true;
    return false;
}

void domain_inspect(const struct domain *domain, struct guest *guest)
{
    xmlNode *root = domain->node;
    const xmlNode *type = xml_grandchild(root, "os", "type");
    const char *arch = xml_attribute(type, "arch");
    const xmlNode *pmu = xml_grandchild(root, "features", "pmu");
    const xmlNode *tsc = xml_child_with(xml_child(root, "clock"), "timer", "name", "tsc");
    const char *kvmclock = xml_attribute(
        xml_child_with(xml_child(root, "clock"), "timer", "name", "kvmclock"), "present");

    *guest = (struct guest){
        .kvm = text_equal(xml_attribute(root, "type"), "kvm") &&
               (!arch || text_equal(arch, "x86_64") || text_equal(arch, "i686")),
        .confidential = xml_child(root, "launchSecurity") != NULL,
        .emulator = inspect_emulator(root, arch),
        .pool = pool_note_read(pool_note_find(xml_child(root, "metadata"))),
        .pmu = pmu ? state_of(!text_equal(xml_attribute(pmu, "state"), "off")) : STATE_UNKNOWN,
        .perf_events = counts_hardware_events(root),
        .kvmclock = kvmclock ? state_of(!text_equal(kvmclock, "no")) : STATE_UNKNOWN,
        .fixed_tsc = scale(xml_attribute(tsc, "frequency"), "b") > 0,
    };
    memcpy(guest->flavor, domain->flavor, sizeof(guest->flavor));
    text_copy(guest->machine, sizeof(guest->machine), xml_attribute(type, "machine") ?: "");
    inspect_cpu(xml_child(root, "cpu"), guest);
    inspect_memory(root, guest);
    inspect_arguments(domain, guest);
    memcpy(guest->name, domain->name, sizeof(guest->name));
}

bool domain_is_running(const struct domain *domain)
{
    const char *id = xml_attribute(domain->node, "id");

    /* "dumpxml --migratable" leaves the id out. */
    return (id && isdigit((unsigned char)*id)) ||
           pool_note_find(xml_child(domain->node, "metadata"));
}
