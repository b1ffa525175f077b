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
                    "kernel-irqchip=%s leaves it no sampling interrupt", option.value);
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
}

/* From either of the two forms that -object has. A missing one reads as "". */
static const char *object_property(const char *value, const char *key, struct qemu_option *scratch)
{
    if (*value != '{')
        return qemu_option_find(value, key, "qom-type", scratch) ? scratch->value : "";

    json_object *object = json_tokener_parse(value);
    const char *text = json_object_get_string(json_object_object_get(object, key));
    text_copy(scratch->value, sizeof(scratch->value), text ? text : "");
    json_object_put(object);
    return scratch->value;
}

static void read_object(const char *value, struct qemu_arguments *arguments)
{
    struct qemu_option scratch;

    if (text_after(object_property(value, "qom-type", &scratch), "memory-backend-") &&
        !path_is_dax(object_property(value, "mem-path", &scratch)))
        arguments->backends = add_saturated(
            arguments->backends, read_size(object_property(value, "size", &scratch), 'b'));
}

/* DRIVER.PROPERTY=VALUE, or driver=DRIVER,property=PROPERTY,value=VALUE */
static bool global_matters(const char *value)
{
    struct qemu_option driver, property;
    size_t dot = strcspn(value, ".=");

    if (value[dot] == '.') {
        const char *name = value + dot + 1;

        text_format(driver.value, sizeof(driver.value), "%.*s", (int)dot, value);
        text_format(property.value, sizeof(property.value), "%.*s", (int)strcspn(name, "="), name);
    } else if (!qemu_option_find(value, "driver", NULL, &driver) ||
               !qemu_option_find(value, "property", NULL, &property)) {
        return false;
    }
    return (strstr(driver.value, "cpu") || text_equal(driver.value, "device")) &&
           qemu_cpu_property_matters(property.value);
}

static void note_override(const char *name, const char *value, struct guest *guest)
{
    guest->override_unmasks |= strstr(value, "migratable") != NULL;
    text_format(guest->override, sizeof(guest->override), "-%s %s", name, value);
}

/* Returns whether NAME is an option that we know to take a value. */
static bool read_option(const char *name, const char *value, size_t index,
                        struct qemu_arguments *arguments, struct guest *guest)
{
    struct qemu_option option;

    if (text_equal(name, "cpu")) {
        arguments->cpu = index;
        if (qemu_cpu_find(value, "pebs", &option))
            arguments->request = index;
    } else if (text_equal(name, "overcommit")) {
        /* In QEMU 7.2 each -overcommit resets the lock, so only the last can be relied on. */
        arguments->overcommit = index;
        arguments->locks = false;
        if (qemu_option_find(value, "mem-lock", NULL, &option)) {
            arguments->locks = qemu_option_bool(&option) == STATE_YES;
            guest->lock_declined = !arguments->locks;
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
        read_object(value, arguments);
    } else if (text_equal(name, "numa")) {
        arguments->ram_is_in_backends |= qemu_option_find(value, "memdev", NULL, &option);
    } else if (text_equal(name, "name")) {
        if (qemu_option_find(value, "guest", "guest", &option))
            text_format(guest->name, sizeof(guest->name), "%s", option.value);
    } else if (text_equal(name, "device") || text_equal(name, "set")) {
        guest->virtio_mem |= strstr(value, "virtio-mem") != NULL;
        if (strstr(value, "migratable") && (strstr(value, "cpu") || text_equal(name, "set")))
            note_override(name, value, guest);
    } else if (text_equal(name, "global")) {
        if (global_matters(value))
            note_override(name, value, guest);
    } else if (text_equal(name, "readconfig")) {
        arguments->reads_config = true;
    } else if (text_equal(name, "incoming") || text_equal(name, "loadvm")) {
        bool from_file =
            text_equal(name, "loadvm") || text_after(value, "file:") || text_after(value, "exec:");

        arguments->arrival = from_file ? ARRIVAL_RESTORE : ARRIVAL_LIVE_MIGRATION;
    } else {
        return text_equal(name, "append");
    }
    return true;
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
    }
    if (arguments->cpu)
        qemu_cpu_read(words[arguments->cpu], guest);
}
