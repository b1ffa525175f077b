/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domain/inspect.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

#define QEMU_NAMESPACE "http://libvirt.org/schemas/domain/qemu/1.0"

static uint64_t add_saturated(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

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
    uint64_t cells = 0, modules = 0;

    FOR_EACH_CHILD(cell, xml_grandchild(root, "cpu", "numa"))
        cells =
            add_saturated(cells, scale(xml_attribute(cell, "memory"), xml_attribute(cell, "unit")));

    FOR_EACH_CHILD(device, xml_child(root, "devices")) {
        if (!xml_is(device, "memory"))
            continue;
        modules = add_saturated(modules, read_size(xml_grandchild(device, "target", "size")));
        guest->virtio_mem |= text_equal(xml_attribute(device, "model"), "virtio-mem");
    }
    guest->memory = cells ? add_saturated(cells, modules) : read_size(xml_child(root, "memory"));
    guest->hard_limit = read_size(xml_grandchild(root, "memtune", "hard_limit"));
    guest->locked = xml_grandchild(root, "memoryBacking", "locked") != NULL;
}

static enum state feature_state(xmlNode *cpu, const char *name)
{
    const xmlNode *feature = xml_child_with(cpu, "feature", "name", name);
    const char *policy = xml_attribute(feature, "policy");

    return feature ? state_of(!text_equal(policy, "disable") && !text_equal(policy, "forbid"))
                   : STATE_UNKNOWN;
}

/* What qemuDomainDefSetDefaultCPU() fills in. A user's own qemu64 gets check='partial' on KVM. */
static bool is_libvirt_default(xmlNode *cpu, const char *model)
{
    return (text_equal(model, "qemu64") || text_equal(model, "qemu32")) &&
           text_equal(xml_attribute(cpu, "check"), "none") &&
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
}

static void inspect_raw_arguments(xmlNode *root, struct guest *guest)
{
    static const char *const overriding[] = { "-cpu", "--cpu", "-overcommit", "--overcommit" };

    FOR_EACH_CHILD(section, root) {
        if (!xml_is_in(section, QEMU_NAMESPACE, "commandline"))
            continue;
        FOR_EACH_CHILD(argument, section) {
            const char *value = xml_is_in(argument, QEMU_NAMESPACE, "arg")
                                    ? xml_attribute(argument, "value")
                                    : NULL;

            /* -global and -readconfig can set the CPU's properties too. */
            guest->override_unmasks |=
                value && (strstr(value, "migratable") || strstr(value, "-readconfig"));
            guest->overridden |= guest->override_unmasks || TEXT_LOOKUP(overriding, value) >= 0;
        }
    }
}

void domain_inspect(const struct domain *domain, struct guest *guest)
{
    xmlNode *root = domain->node;
    const char *arch = xml_attribute(xml_grandchild(root, "os", "type"), "arch");
    const xmlNode *pmu = xml_grandchild(root, "features", "pmu");
    const xmlNode *tsc = xml_child_with(xml_child(root, "clock"), "timer", "name", "tsc");

    *guest = (struct guest){
        .kvm = text_equal(xml_attribute(root, "type"), "kvm") &&
               (!arch || text_equal(arch, "x86_64") || text_equal(arch, "i686")),
        .confidential = xml_child(root, "launchSecurity") != NULL,
        .pmu = pmu ? state_of(!text_equal(xml_attribute(pmu, "state"), "off")) : STATE_UNKNOWN,
        .fixed_tsc = scale(xml_attribute(tsc, "frequency"), "b") > 0,
    };
    memcpy(guest->name, domain->name, sizeof(guest->name));
    memcpy(guest->flavor, domain->flavor, sizeof(guest->flavor));
    inspect_cpu(xml_child(root, "cpu"), guest);
    inspect_memory(root, guest);
    inspect_raw_arguments(root, guest);
}
