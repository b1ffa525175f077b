/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The spellings are those of QEMU's softmmu/vl.c. */
#include "guest/qemu-arguments.h"

#include <ctype.h>

#include "base/json.h"
#include "base/text.h"
#include "guest/qemu-cpu.h"

/* As qemu_strtosz(). What QEMU is going to reject anyway reads as 0. */
static uint64_t read_size(const char *text, char default_unit)
{
    static const char units[] = "bkmgtpe";
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = strchr(units, *end ? tolower((unsigned char)*end) : default_unit);

    for (; unit && unit > units; unit--)
        bytes *= 1024;
    return !unit || !(bytes >= 0) ? 0 : bytes < 0x1p63 ? (uint64_t)bytes : UINT64_MAX;
}

/* Of several accelerators QEMU takes the first that works, so any mention may mean KVM. */
static void add_accelerators(struct qemu_arguments *arguments, const char *names)
{
    if (arguments->kvm != STATE_YES)
        arguments->kvm = state_of(strstr(names, "kvm"));
}

/* Only the APIC in the kernel can deliver the PMU's interrupt. */
static void read_irqchip(const char *value, struct guest *guest)
{
    struct qemu_option option;

    if (qemu_option_find(value, "kernel-irqchip", NULL, &option) &&
        qemu_option_bool(&option) == STATE_NO)
        text_format(guest->pmu_obstacle, sizeof(guest->pmu_obstacle),
                    "%s%s leaves it no sampling interrupt",
                    option.has_value ? "kernel-irqchip=" : "", option.value);
}

/* -smp is short for -machine smp.KEY, and each one overrules only the keys that it has. */
static void read_smp(const char *value, const char *prefix, struct qemu_arguments *arguments)
{
    static const char *const keys[SMP_KEY_COUNT] = {
        "cpus", "maxcpus", "sockets", "dies", "clusters", "modules", "cores", "threads",
    };
    struct qemu_option option;
    char key[32];

    for (size_t i = 0; i < SMP_KEY_COUNT; i++)
        if (qemu_option_find(value, text_format(key, sizeof(key), "%s%s", prefix, keys[i]),
                             *prefix ? NULL : "cpus", &option))
            arguments->smp[i] = strtoull(option.value, NULL, 0);
}

/* With those that can be plugged in later. See machine_parse_smp_config(). */
static uint64_t count_vcpus(const uint64_t smp[static SMP_KEY_COUNT])
{
    uint64_t product = 1;

    if (smp[SMP_MAXCPUS])
        return smp[SMP_MAXCPUS];
    for (size_t i = SMP_FIRST_LEVEL; i < SMP_KEY_COUNT; i++)
        if (smp[i] && __builtin_mul_overflow(product, smp[i], &product))
            return UINT64_MAX;
    return product > smp[SMP_CPUS] ? product : smp[SMP_CPUS];
}

static void read_machine(const char *value, struct qemu_arguments *arguments, struct guest *guest)
{
    struct qemu_option option;

    if (qemu_option_find(value, "accel", NULL, &option))
        add_accelerators(arguments, option.value);
    if (qemu_option_find(value, "memory.size", NULL, &option)) {
        arguments->has_ram = true;
        arguments->ram = read_size(option.value, 'b');
    }
    arguments->ram_is_in_backends |= qemu_option_find(value, "memory-backend", NULL, &option);
    guest->confidential |= qemu_option_find(value, "confidential-guest-support", NULL, &option) ||
                           qemu_option_find(value, "memory-encryption", NULL, &option);
    read_irqchip(value, guest);
    read_smp(value, "smp.", arguments);
}

/* The value of -object or -device, in either of its two forms. */
struct properties {
    const char *text, *implied_key;
    json_object *json;
    struct qemu_option last; /* holds what property() returns */
};

static struct properties properties_open(const char *text, const char *implied_key)
{
    return (struct properties){ text, implied_key, *text == '{' ? json_tokener_parse(text) : NULL };
}

static void properties_close(struct properties *properties)
{
    json_object_put(properties->json);
}

/* A missing one reads as "". */
static const char *property(struct properties *properties, const char *key)
{
    if (*properties->text == '{')
        return json_object_get_string(json_object_object_get(properties->json, key)) ?: "";
    return qemu_option_find(properties->text, key, properties->implied_key, &properties->last)
               ? properties->last.value
               : "";
}

static bool property_is_on(struct properties *properties, const char *key)
{
    static const char *const on[] = { "on", "yes", "true", "y" };
    const char *value = property(properties, key);

    return TEXT_LOOKUP(on, value) >= 0 || text_equal(value, key);
}

bool qemu_backend_read(const char *value, struct qemu_backend *backend)
{
    CLEANUP(properties_close) struct properties object = properties_open(value, "qom-type");

    if (!text_after(property(&object, "qom-type"), "memory-backend-"))
        return false;
    backend->size = read_size(property(&object, "size"), 'b');
    backend->hugetlb = property_is_on(&object, "hugetlb");
    backend->page_size = read_size(property(&object, "hugetlbsize"), 'b');
    text_copy(backend->path, sizeof(backend->path), property(&object, "mem-path"));
    return true;
}

static void read_object(const char *value, struct qemu_arguments *arguments, struct guest *guest)
{
    CLEANUP(properties_close) struct properties object = properties_open(value, "qom-type");
    struct qemu_backend backend;

    guest->io_threads += text_equal(property(&object, "qom-type"), "iothread");
    if (qemu_backend_read(value, &backend) && !path_is_dax(backend.path))
        arguments->backends = add_saturated(arguments->backends, backend.size);
}

static void read_device(const char *value, size_t index, struct qemu_arguments *arguments,
                        struct guest *guest)
{
    CLEANUP(properties_close) struct properties device = properties_open(value, "driver");
    char driver[sizeof(guest->cpu_device)];

    text_copy(driver, sizeof(driver), property(&device, "driver"));
    guest->virtio_mem |= text_after(driver, "virtio-mem") != NULL;
    if (text_after(driver, "virtio-balloon") && property_is_on(&device, "free-page-reporting"))
        arguments->balloon = index;
    if ((strstr(driver, "-x86_64-cpu") || strstr(driver, "-i386-cpu")) &&
        !text_after(driver, "host-") && !text_after(driver, "max-"))
        memcpy(guest->cpu_device, driver, sizeof(driver));
}

static bool may_give_pebs(const char *value)
{
    return strstr(value, "migratable") || strstr(value, ".pebs") || strstr(value, ",pebs") ||
           strstr(value, "property=pebs");
}

static void note_override(const char *name, const char *value, struct guest *guest)
{
    guest->override_unmasks |= may_give_pebs(value);
    text_format(guest->override, sizeof(guest->override), "-%s %s", name, value);
}

/* DRIVER.PROPERTY=VALUE, or driver=DRIVER,property=PROPERTY,value=VALUE */
static void read_global(const char *text, struct guest *guest)
{
    struct qemu_option driver, name, value;
    size_t dot = strcspn(text, ".=");

    if (text[dot] == '.') {
        const char *equals = strchrnul(text + dot, '=');

        text_format(driver.value, sizeof(driver.value), "%.*s", (int)dot, text);
        text_format(name.value, sizeof(name.value), "%.*s",
                    (int)(equals - text - (ptrdiff_t)dot - 1), text + dot + 1);
        text_copy(value.value, sizeof(value.value), equals + (*equals == '='));
    } else if (!qemu_option_find(text, "driver", NULL, &driver) ||
               !qemu_option_find(text, "property", NULL, &name) ||
               !qemu_option_find(text, "value", NULL, &value)) {
        return;
    }

    bool for_every_cpu = text_equal(driver.value, "cpu") || text_equal(driver.value, "x86_64-cpu");
    if (for_every_cpu && text_equal(name.value, "lbr-fmt")) {
        guest->sets_lbr_format = true;
        guest->lbr_format = strtoull(value.value, NULL, 0);
    } else if (for_every_cpu && text_equal(name.value, "pebs") && text_equal(value.value, "on")) {
        guest->pebs_property = true;
    } else if ((strstr(driver.value, "cpu") || text_equal(driver.value, "device")) &&
               qemu_cpu_property_matters(name.value)) {
        note_override("global", text, guest);
    }
}

/* Returns whether NAME is an option that we know to take a value. */
static bool read_option(const char *name, const char *value, size_t index,
                        struct qemu_arguments *arguments, struct guest *guest)
{
    struct qemu_option option;

    if (text_equal(name, "cpu")) {
        arguments->cpu = index;
        FOR_EACH(request, capability_names)
            if (qemu_cpu_find(value, *request, &option))
                arguments->request = index;
    } else if (text_equal(name, "overcommit")) {
        /* In QEMU 7.2 each -overcommit resets the lock, so only the last can be relied on. */
        arguments->overcommit = index;
        arguments->locks = false;
        if (qemu_option_find(value, "mem-lock", NULL, &option)) {
            arguments->locks = qemu_option_bool(&option) == STATE_YES;
            guest->lock_declined = !arguments->locks;
            text_format(guest->lock_setting, sizeof(guest->lock_setting), "%.*s", (int)option.size,
                        option.start);
        }
    } else if (text_equal(name, "accel")) {
        add_accelerators(arguments,
                         qemu_option_find(value, "accel", "accel", &option) ? option.value : "");
        read_irqchip(value, guest);
    } else if (text_equal(name, "M") || text_equal(name, "machine")) {
        read_machine(value, arguments, guest);
    } else if (text_equal(name, "m")) {
        if (qemu_option_find(value, "size", "size", &option)) {
            arguments->has_ram = true;
            arguments->ram = read_size(option.value, 'm');
        }
    } else if (text_equal(name, "object")) {
        read_object(value, arguments, guest);
    } else if (text_equal(name, "numa")) {
        arguments->ram_is_in_backends |= qemu_option_find(value, "memdev", NULL, &option);
    } else if (text_equal(name, "name")) {
        if (qemu_option_find(value, "guest", "guest", &option))
            text_format(guest->name, sizeof(guest->name), "%s", option.value);
    } else if (text_equal(name, "device") || text_equal(name, "set")) {
        if (text_equal(name, "device"))
            read_device(value, index, arguments, guest);
        if (may_give_pebs(value) && (strstr(value, "cpu") || text_equal(name, "set")))
            note_override(name, value, guest);
    } else if (text_equal(name, "global")) {
        read_global(value, guest);
    } else if (text_equal(name, "smp")) {
        read_smp(value, "", arguments);
    } else if (text_equal(name, "mem-path")) {
        arguments->ram_path = value;
    } else if (text_equal(name, "readconfig")) {
        arguments->reads_config = true;
    } else if (text_equal(name, "incoming") || text_equal(name, "loadvm") ||
               text_equal(name, "loadstate") /* in Proxmox's QEMU */) {
        bool from_file = !text_equal(name, "incoming") || text_after(value, "file:") ||
                         text_after(value, "exec:");

        arguments->arrival = from_file ? ARRIVAL_RESTORE : ARRIVAL_LIVE_MIGRATION;
    } else {
        return text_equal(name, "append");
    }
    return true;
}

static bool takes_value(const char *name)
{
    return read_option(name, "", 0, &(struct qemu_arguments){ 0 }, &(struct guest){ 0 });
}

void qemu_arguments_read(const char *const *words, size_t first, struct qemu_arguments *arguments,
                         struct guest *guest)
{
    *arguments = (struct qemu_arguments){ 0 };
    for (size_t i = first; words[i]; i++) {
        if (words[i][0] != '-')
            continue;

        const char *name = words[i] + 1 + (words[i][1] == '-');
        if (text_equal(name, "enable-kvm"))
            arguments->kvm = STATE_YES;
        else if (words[i + 1] && read_option(name, words[i + 1], i + 1, arguments, guest))
            i++;
        else if (!words[i + 1] && takes_value(name)) /* it would take the first that we add */
            text_format(guest->override, sizeof(guest->override), "%s lacks its value", words[i]);
    }
    if (count_vcpus(arguments->smp) > guest->vcpus)
        guest->vcpus = count_vcpus(arguments->smp);
    if (arguments->cpu)
        qemu_cpu_read(words[arguments->cpu], guest);
}
