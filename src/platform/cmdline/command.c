/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/cmdline/command.h"

#include "base/text.h"
#include "guest/qemu-arguments.h"
#include "guest/qemu-cpu.h"
#include "host/emulator.h"

#define DEFAULT_MEMORY (128 * MIB)

static int read_requests(const char *cpu, struct guest *guest, struct error *error)
{
    const char *start = cpu;
    struct qemu_option option;

    if (qemu_option_next(&start, false, &option) && option.start == cpu &&
        TEXT_LOOKUP(capability_names, option.key) >= 0)
        return error_set(error, -EINVAL, "-cpu needs a model first, as in -cpu host,%s=on",
                         option.key);

    FOR_EACH_CAPABILITY(capability) {
        if (!qemu_cpu_find(cpu, capability_names[capability], &option))
            continue;

        enum state wanted = qemu_option_bool(&option);
        int named = TEXT_LOOKUP(request_names, option.value);
        if (wanted == STATE_UNKNOWN && named < 0)
            return error_set(error, -EINVAL, "-cpu: %s must be on, off or optional, not '%s'",
                             option.key, option.value);
        guest->requests.policy[capability] = wanted == STATE_YES  ? REQUEST_REQUIRE
                                             : wanted == STATE_NO ? REQUEST_DISABLE
                                                                  : (enum request)named;
    }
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
        char value[1024];

        if (!cpu)
            continue;
        cpu += strlen("-cpu ");
        cpu += strspn(cpu, " '\"");
        text_format(value, sizeof(value), "%.*s", (int)strcspn(cpu, " '\";"), cpu);
        FOR_EACH(name, capability_names)
            if (qemu_cpu_find(value, *name, &(struct qemu_option){ 0 }))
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
    command->balloon = arguments.balloon;
    command->arrival = arguments.arrival;
    command->boot_vcpus = arguments.smp[SMP_CPUS];

    uint64_t ram = arguments.has_ram ? arguments.ram : DEFAULT_MEMORY;
    command->ram_path = arguments.ram_path;
    command->ram = arguments.ram_is_in_backends ? 0 : ram;
    guest->memory = add_saturated(arguments.backends, command->ram);
    guest->memory_unknown = arguments.reads_config && !arguments.has_ram;
    guest->locked = arguments.locks;
    guest->migratable_is_chosen = guest->migratable != STATE_UNKNOWN;
    guest->reports_free_pages = arguments.balloon != 0;
    guest->emulator =
        text_equal(basename(argv[program]), OUR_QEMU_NAME) ? EMULATOR_OURS : EMULATOR_OTHER;
    guest->kvm = uses_kvm(basename(argv[program]), &arguments, guest);

    return command->cpu ? read_requests(argv[command->cpu], guest, error) : 0;
}

int qemu_command_check_request(const struct qemu_command *command, struct error *error)
{
    if (command->request && command->request != command->cpu)
        return error_set(error, -EINVAL,
                         "QEMU uses only the last -cpu; move the requests to '-cpu %s'",
                         command->argv[command->cpu]);
    if (!command->request && has_request_inside_a_word(command->argv))
        return error_set(
            error, -EINVAL,
            "a request is inside a quoted command; give QEMU's arguments as separate words");
    return 0;
}
