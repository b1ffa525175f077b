/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The spellings are those of QEMU's softmmu/vl.c and of x86_cpu_parse_featurestr(). */
#include "qemu/command.h"

#include <ctype.h>

#include "base/text.h"
#include "qemu/options.h"

#define DEFAULT_MEMORY (128 * MIB)

struct parser {
    struct qemu_command *command;
    struct guest *guest;
    enum state kvm; /* STATE_UNKNOWN while no accelerator is named */
};

/* "+x" overrules "x=", and "-x" both, wherever they stand. */
static bool find_feature(const char *cpu, const char *name, struct qemu_option *ret)
{
    struct qemu_option option;
    int best = -1;

    for (const char *cursor = strchrnul(cpu, ','); qemu_option_next(&cursor, false, &option);) {
        int rank = option.sign == '-' ? 2 : option.sign == '+';

        if (text_equal(option.key, name) && rank >= best) {
            *ret = option;
            best = rank;
        }
    }
    return best >= 0;
}

static enum state feature_state(const char *cpu, const char *name)
{
    struct qemu_option option;

    return find_feature(cpu, name, &option) ? qemu_option_bool(&option) : STATE_UNKNOWN;
}

static int read_request(const char *cpu, struct guest *guest, struct error *error)
{
    struct qemu_option option;

    if (!find_feature(cpu, "pebs", &option))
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

static int read_cpu(const char *cpu, struct guest *guest, struct error *error)
{
    struct qemu_option option;

    text_format(guest->model, sizeof(guest->model), "%.*s", (int)strcspn(cpu, ","), cpu);
    if (text_equal(guest->model, "pebs") || text_after(guest->model, "pebs=") ||
        text_equal(guest->model, "+pebs"))
        return error_set(error, -EINVAL, "-cpu needs a model first, as in -cpu host,pebs=on");

    guest->cpu = text_equal(guest->model, "host") || text_equal(guest->model, "max")
                     ? CPU_PASSTHROUGH
                     : CPU_NAMED;
    guest->migratable = feature_state(cpu, "migratable");
    guest->pmu = feature_state(cpu, "pmu");
    guest->ds = feature_state(cpu, "ds");
    guest->dtes64 = feature_state(cpu, "dtes64");
    guest->pdcm = feature_state(cpu, "pdcm");
    guest->invtsc = feature_state(cpu, "invtsc");
    guest->fixed_tsc =
        (find_feature(cpu, "tsc-frequency", &option) || find_feature(cpu, "tsc-freq", &option)) &&
        strpbrk(option.value, "123456789");
    guest->other_identity =
        find_feature(cpu, "model", &option) || find_feature(cpu, "family", &option) ||
        (find_feature(cpu, "vendor", &option) && !text_equal(option.value, "GenuineIntel"));
    return read_request(cpu, guest, error);
}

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
static void add_accelerators(struct parser *parser, const char *names)
{
    if (parser->kvm != STATE_YES)
        parser->kvm = state_of(strstr(names, "kvm"));
}

static void read_machine(struct parser *parser, const char *value)
{
    struct qemu_option option;

    if (qemu_option_find(value, "accel", NULL, &option))
        add_accelerators(parser, option.value);
    if (qemu_option_find(value, "memory.size", NULL, &option))
        parser->guest->memory = read_size(option.value, 'b');
    parser->guest->confidential |=
        qemu_option_find(value, "confidential-guest-support", NULL, &option) ||
        qemu_option_find(value, "memory-encryption", NULL, &option);
}

/* Returns whether NAME is an option that we know to take a value. */
static bool read_option(struct parser *parser, const char *name, const char *value, size_t index)
{
    struct guest *guest = parser->guest;
    struct qemu_option option;

    if (text_equal(name, "cpu")) {
        parser->command->cpu = index;
    } else if (text_equal(name, "overcommit")) {
        enum state lock = qemu_option_find(value, "mem-lock", NULL, &option)
                              ? qemu_option_bool(&option) == STATE_YES ? STATE_YES : STATE_NO
                              : STATE_UNKNOWN;

        /* In QEMU 7.2 each -overcommit resets the lock, so only the last can be relied on. */
        parser->command->overcommit = index;
        guest->locked = lock == STATE_YES;
        guest->lock_declined = lock == STATE_UNKNOWN ? guest->lock_declined : lock == STATE_NO;
    } else if (text_equal(name, "accel")) {
        add_accelerators(parser,
                         qemu_option_find(value, "accel", "accel", &option) ? option.value : "");
    } else if (text_equal(name, "M") || text_equal(name, "machine")) {
        read_machine(parser, value);
    } else if (text_equal(name, "m")) {
        if (qemu_option_find(value, "size", "size", &option))
            guest->memory = read_size(option.value, 'm');
    } else if (text_equal(name, "name")) {
        if (qemu_option_find(value, "guest", "guest", &option))
            text_format(guest->name, sizeof(guest->name), "%s", option.value);
    } else if (text_equal(name, "device")) {
        guest->virtio_mem |= strstr(value, "virtio-mem") != NULL;
    } else if (text_equal(name, "global") || text_equal(name, "readconfig")) {
        guest->override_unmasks |= strstr(value, "migratable") != NULL;
        guest->overridden |= guest->override_unmasks || strstr(value, "-cpu");
    } else if (text_equal(name, "incoming") || text_equal(name, "loadvm")) {
        bool from_file =
            text_equal(name, "loadvm") || text_after(value, "file:") || text_after(value, "exec:");

        parser->command->arrival = from_file ? ARRIVAL_RESTORE : ARRIVAL_LIVE_MIGRATION;
    } else {
        return text_equal(name, "append");
    }
    return true;
}

int qemu_command_parse(const char *const *argv, struct qemu_command *command, struct error *error)
{
    struct parser parser = { command, &command->guest };
    const char *slash = strrchr(argv[0], '/'), *program = slash ? slash + 1 : argv[0];
    const char *target = text_after(program, "qemu-system-");
    bool reads_config = false;

    *command = (struct qemu_command){ .argv = argv,
                                      .guest = { .name = "guest", .memory = DEFAULT_MEMORY } };
    for (size_t i = 1; argv[i]; i++) {
        if (argv[i][0] != '-')
            continue;

        const char *name = argv[i] + 1 + (argv[i][1] == '-');
        reads_config |= text_equal(name, "readconfig");
        if (text_equal(name, "enable-kvm"))
            parser.kvm = STATE_YES;
        else if (argv[i + 1] && read_option(&parser, name, argv[i + 1], i + 1))
            i++;
    }

    int r = command->cpu ? read_cpu(argv[command->cpu], &command->guest, error) : 0;
    if (r < 0)
        return r;

    /* With no accelerator named, QEMU goes by its own name; and only KVM has the model "host". */
    size_t length = strlen(program);
    if (parser.kvm == STATE_UNKNOWN)
        parser.kvm = state_of((length >= 3 && text_equal(program + length - 3, "kvm")) ||
                              text_equal(command->guest.model, "host") || reads_config);
    command->guest.kvm = parser.kvm == STATE_YES &&
                         (!target || text_after(target, "x86_64") || text_after(target, "i386"));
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
