/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/cmdline/command.h"

#include "base/text.h"
#include "guest/qemu-arguments.h"
#include "guest/qemu-cpu.h"

#define DEFAULT_MEMORY (128 * MIB)

static int read_request(const char *cpu, struct guest *guest, struct error *error)
{
    struct qemu_option option;

    if (text_equal(guest->model, "pebs") || text_after(guest->model, "pebs=") ||
        text_equal(guest->model, "+pebs"))
        return error_set(error, -EINVAL, "-cpu needs a model first, as in -cpu host,pebs=on");
    if (!qemu_cpu_find(cpu, "pebs", &option))
        return 0;

    enum state wanted = qemu_option_bool(&option);
    int named = TEXT_LOOKUP(request_names, option.value);
    if (wanted == STATE_UNKNOWN && named < 0)
        return error_set(error, -EINVAL, "-cpu: pebs must be on, off or optional, not '%s'",
                         option.value);
    guest->request = wanted == STATE_YES  ? REQUEST_REQUIRE
                     : wanted == STATE_NO ? REQUEST_DISABLE
                                          : (enum request)named;
    return 0;
}

static bool names_qemu(const char *word)
{
    const char *name = basename(word);

    return !strpbrk(word, "=,") && (text_after(name, "qemu-system-") || text_equal(name, "kvm") ||
                                    text_equal(name, "qemu-kvm"));
}

/* The options of a wrapper, such as numactl's -m, are not QEMU's. */
static size_t find_program(const char *const *argv)
{
    for (size_t i = 0; argv[i] && !text_equal(argv[i], "-cpu") && !text_equal(argv[i], "--cpu");
         i++)
        if (names_qemu(argv[i]) &&
            !(i && (strstr(argv[i - 1], "-accel") || strstr(argv[i - 1], "-name"))))
            return i;
    return 0;
}

/* As in sh -c 'qemu-system-x86_64 -cpu host,pebs=on', which we cannot rewrite. */
static bool has_request_inside_a_word(const char *const *argv)
{
    for (; *argv; argv++) {
        const char *cpu = strstr(*argv, "-cpu ");

        if (cpu && (strstr(cpu, ",pebs") || strstr(cpu, ",+pebs")))
            return true;
    }
    return false;
}

static bool uses_kvm(const char *program, const struct qemu_arguments *arguments,
                     const struct guest *guest)
{
    const char *target = text_after(program, "qemu-system-");
    size_t length = strlen(program);

    if (target && !text_after(target, "x86_64") && !text_after(target, "i386"))
        return false;
    if (arguments->kvm != STATE_UNKNOWN)
        return arguments->kvm == STATE_YES;

    /* With no accelerator named, QEMU goes by its own name; and only KVM has the model "host". */
    return (length >= 3 && text_equal(program + length - 3, "kvm")) ||
           text_equal(guest->model, "host") || arguments->reads_config;
}

int qemu_command_parse(const char *const *argv, struct qemu_command *command, struct error *error)
{
    struct guest *guest = &command->guest;
    size_t program = find_program(argv);
    struct qemu_arguments arguments;

    /* From the program itself on, since Proxmox's args: has none. */
    *command = (struct qemu_command){ .argv = argv, .guest.name = "guest" };
    qemu_arguments_read(argv, program, &arguments, guest);
    command->cpu = arguments.cpu;
    command->request = arguments.request;
    command->overcommit = arguments.overcommit;
    command->arrival = arguments.arrival;

    uint64_t ram = arguments.has_ram ? arguments.ram : DEFAULT_MEMORY;
    guest->memory = add_saturated(arguments.backends, arguments.ram_is_in_backends ? 0 : ram);
    guest->memory_unknown = arguments.reads_config && !arguments.has_ram;
    guest->locked = arguments.locks;
    guest->kvm = uses_kvm(basename(argv[program]), &arguments, guest);

    return command->cpu ? read_request(argv[command->cpu], guest, error) : 0;
}

int qemu_command_check_request(const struct qemu_command *command, struct error *error)
{
    if (command->request && command->request != command->cpu)
        return error_set(error, -EINVAL, "QEMU uses only the last -cpu; move pebs to '-cpu %s'",
                         command->argv[command->cpu]);
    if (!command->request && has_request_inside_a_word(command->argv))
        return error_set(
            error, -EINVAL,
            "pebs is inside a quoted command; give QEMU's arguments as separate words");
    return 0;
}

static void rewrite_cpu(const char *cpu, const struct plan *plan, struct buffer *out)
{
    const char *cursor = strchrnul(cpu, ',');
    struct qemu_option option;

    if (plan->passthrough)
        buffer_puts(out, "host");
    else
        buffer_append(out, cpu, (size_t)(cursor - cpu));

    while (qemu_option_next(&cursor, false, &option))
        if (!text_equal(option.key, "pebs") &&
            !(text_equal(option.key, "migratable") && plan->migratable != STATE_UNKNOWN))
            buffer_printf(out, ",%.*s", (int)option.size, option.start);

    if (plan->enable_pmu)
        buffer_puts(out, ",pmu=on");
    if (plan->migratable != STATE_UNKNOWN)
        buffer_printf(out, ",migratable=%s", plan->migratable == STATE_YES ? "on" : "off");
    if (plan->hide_ds)
        buffer_puts(out, ",ds=off");
    if (plan->hide_dtes64)
        buffer_puts(out, ",dtes64=off");
}

int qemu_command_rewrite(const struct qemu_command *command, const struct plan *plan,
                         struct qemu_rewrite *rewrite)
{
    size_t count = 0;

    while (command->argv[count])
        count++;
    rewrite->argv = calloc(count + 3, sizeof(*rewrite->argv));
    if (!rewrite->argv)
        return -ENOMEM;
    memcpy(rewrite->argv, command->argv, count * sizeof(*rewrite->argv));
    if (command->guest.request == REQUEST_NONE)
        return 0;

    rewrite_cpu(command->argv[command->cpu], plan, &rewrite->cpu);
    rewrite->argv[command->cpu] = rewrite->cpu.data;

    if (plan->lock && command->overcommit) {
        const char *others = command->argv[command->overcommit];

        /* A second comma would make the rest a part of our value. */
        buffer_printf(&rewrite->overcommit, "mem-lock=on,%s", others + strspn(others, ","));
        rewrite->argv[command->overcommit] = rewrite->overcommit.data;
    } else if (plan->lock) {
        /* Right after -cpu, where it cannot become the value of a dangling last option. */
        const char **gap = rewrite->argv + command->cpu + 1;

        memmove(gap + 2, gap, (count - command->cpu - 1) * sizeof(*gap));
        gap[0] = "-overcommit";
        gap[1] = "mem-lock=on";
    }
    return rewrite->cpu.failed || rewrite->overcommit.failed ? -ENOMEM : 0;
}

void qemu_rewrite_clear(struct qemu_rewrite *rewrite)
{
    free(TAKE(rewrite->argv));
    buffer_clear(&rewrite->cpu);
    buffer_clear(&rewrite->overcommit);
}
