/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses the command line and hands over to a command. */
#include <fcntl.h>
#include <getopt.h>

#include "base/text.h"
#include "cli/module.h"
#include "config.h"
#include "report/jobs.h"

#define TAKES(name) (1U << OPTION_##name)
#define TAKES_SOURCE (TAKES(FROM) | TAKES(KERNEL))
#define DOMAIN_ACTIONS (TAKES(FIX) | TAKES(ENABLE) | TAKES(REFRESH) | TAKES(REVERT) | TAKES(DRAIN))
#define ANY_NUMBER SIZE_MAX

static const struct option_definition {
    const char *name, *argument, *help;
    char letter;
} options[OPTION_COUNT] = {
    [OPTION_JSON] = { "json", NULL, "print JSON" },
    [OPTION_XML] = { "xml", NULL, "print XML" },
    [OPTION_FROM] = { "from", "FILE", "use a capture or a CPUID dump in place of this host" },
    [OPTION_KERNEL] = { "kernel", "RELEASE",
                        "the kernel to predict for with a dump, or to build for" },
    [OPTION_POLICY] = { "policy", "FILE", "use this policy in place of the system's" },
    [OPTION_DIFF] = { "diff", NULL, "print only what changes" },
    [OPTION_REVERSE] = { "reverse", NULL, "turn translated XML back into the request" },
    [OPTION_CONNECT] = { "connect", "URI", "the libvirt to ask; qemu:///system by default", 'c' },
    [OPTION_FIX] = { "fix", NULL, "define again the domains that need it" },
    [OPTION_PRINT] = { "print", NULL, "print the QEMU command, and do not run it" },
    [OPTION_OUTPUT] = { "output", "FILE", "replace this file, in one step" },
    [OPTION_CSV] = { "csv", NULL, "print CSV" },
    [OPTION_DOMAIN] = { "domain", "FILE", "the domain to place; for kubevirt, the XML itself" },
    [OPTION_REQUEST] = { "request", "LIST", "what to ask for, such as pebs-mem,lbr=optional" },
    [OPTION_START] = { "start", NULL, "only say whether the VM may start here now" },
    [OPTION_VMI] = { "vmi", "JSON", "the VirtualMachineInstance" },
    [OPTION_CAPTURE] = { "capture", "FILE", "where pebsprobed keeps the node's capture" },
    [OPTION_DRY_RUN] = { "dry-run", NULL, "only show the plan, or the diff" },
    [OPTION_YES] = { "yes", NULL, "do not ask", 'y' },
    [OPTION_UNDO] = { "undo", NULL, "go back to the base package" },
    [OPTION_PACKAGES] = { "packages", "DIR", "look for pebsprobe's packages there first" },
    [OPTION_BUILD_ONLY] = { "build-only", "DIR", "only leave packages there, for other hosts" },
    [OPTION_QEMU] = { "qemu", "VERSION", "with --build-only: build from this QEMU" },
    [OPTION_MEDIATED] = { "mediated", NULL,
                          "use the mediated PMU, so that the host can sample too" },
    [OPTION_FOR] = { "for", "JOB", "the job, tool or capability to judge the hosts by" },
    [OPTION_ENABLE] = { "enable", NULL, "NAME [REQUEST...]: add these requests, or pebs" },
    [OPTION_REFRESH] = { "refresh", NULL, "[NAME]: decide again, on today's host" },
    [OPTION_REVERT] = { "revert", NULL, "NAME: take out the requests and our changes" },
    [OPTION_DRAIN] = { "drain", NULL, "FILE|DIR...: where each running guest can move" },
};

static const struct command {
    const char *name, *arguments, *help;
    unsigned options;
    size_t least, most;
    command_function *run;
    const char *module, *symbol; /* in place of run */
} commands[] = {
    { "host", "", "what this host can give its guests (the default)",
      TAKES(JSON) | TAKES(XML) | TAKES_SOURCE, 0, 0, command_host },
    { "check", "CAPABILITY|JOB...", "the same, as an exit status",
      TAKES(JSON) | TAKES(XML) | TAKES_SOURCE, 1, ANY_NUMBER, command_check },
    { "explain", "[REASON|JOB|ERROR]", "its causes, the likeliest here first",
      TAKES(JSON) | TAKES_SOURCE, 0, ANY_NUMBER, command_explain },
    { "capture", "", "the raw facts as JSON, to replay elsewhere", TAKES(JSON) | TAKES_SOURCE, 0, 0,
      command_capture },
    { "translate", "[FILE]", "domain XML in, stock libvirt XML out",
      TAKES(JSON) | TAKES_SOURCE | TAKES(POLICY) | TAKES(DIFF) | TAKES(REVERSE), 0, 1,
      .module = "xml", .symbol = "module_translate" },
    { "qemu", "-- COMMAND...", "runs a QEMU command line that says pebs=true",
      TAKES(JSON) | TAKES_SOURCE | TAKES(POLICY) | TAKES(PRINT), 1, ANY_NUMBER, .module = "xml",
      .symbol = "module_qemu" },
    { "proxmox", "[FILE]", "'qm showcmd' in, the VM's args: line out",
      TAKES(JSON) | TAKES_SOURCE | TAKES(POLICY) | TAKES(REQUEST) | TAKES(START), 0, 1,
      .module = "xml", .symbol = "module_proxmox" },
    { "kubevirt", "", "KubeVirt's onDefineDomain hook",
      TAKES(VMI) | TAKES(DOMAIN) | TAKES(CAPTURE) | TAKES(POLICY), 0, 0, .module = "xml",
      .symbol = "module_kubevirt" },
    { "selftest", "", "what really works here, found by sampling", TAKES(JSON), 0, 0,
      command_selftest },
    { "verify", "", "proves the verdict with a tiny guest of its own", TAKES(JSON), 0, 0,
      command_verify },
    { "domains", "[NAME]", "shows the domains, changes one, or plans a drain",
      TAKES(JSON) | TAKES_SOURCE | TAKES(POLICY) | TAKES(CONNECT) | DOMAIN_ACTIONS | TAKES(DRY_RUN),
      0, ANY_NUMBER, .module = "libvirt", .symbol = "module_domains" },
    { "setup", "", "sets this host up for all that its CPU can give",
      TAKES(JSON) | TAKES_SOURCE | TAKES(REQUEST) | TAKES(DRY_RUN) | TAKES(YES) | TAKES(UNDO) |
          TAKES(PACKAGES) | TAKES(BUILD_ONLY) | TAKES(QEMU) | TAKES(MEDIATED),
      0, 0, .module = "libvirt", .symbol = "module_setup" },
    { "doctor", "[CHECK]", "whether this host is set up, and will stay so",
      TAKES(JSON) | TAKES(FROM), 0, 1, .module = "libvirt", .symbol = "module_doctor" },
    { "export", "prometheus|nfd|nova", "the verdict for monitoring and schedulers",
      TAKES_SOURCE | TAKES(OUTPUT) | TAKES(CONNECT) | TAKES(POLICY), 1, 1, command_export },
    { "fleet", "FILE|DIR...", "many captures side by side",
      TAKES(JSON) | TAKES(CSV) | TAKES(KERNEL) | TAKES(DIFF) | TAKES(DOMAIN) | TAKES(POLICY) |
          TAKES(FOR),
      1, ANY_NUMBER, .module = "xml", .symbol = "module_fleet" },
};

/* Of each set, only one can be given. */
static const unsigned exclusive[] = {
    TAKES(JSON) | TAKES(XML) | TAKES(CSV) | TAKES(REVERSE),
    TAKES(START) | TAKES(UNDO) | TAKES(BUILD_ONLY) | TAKES(FROM),
    TAKES(START) | TAKES(UNDO) | TAKES(BUILD_ONLY) | TAKES(REQUEST),
    TAKES(FOR) | TAKES(DIFF),
    TAKES(FOR) | TAKES(DOMAIN),
    DOMAIN_ACTIONS,
};

static int print_help(const struct command *only)
{
    AUTO_BUFFER out = { 0 };
    char left[64];

    buffer_puts(
        &out,
        "Usage: pebsprobe [COMMAND] [OPTION...]\n\nIntel PEBS for KVM guests.\n\nCommands:\n");
    FOR_EACH(command, commands)
        if (!only || command == only)
            buffer_printf(
                &out, "  %-27s %s\n",
                text_format(left, sizeof(left), "%s %s", command->name, command->arguments),
                command->help);

    buffer_puts(&out, "\nOptions:\n");
    FOR_EACH(option, options) {
        if (only && !(only->options & 1U << (option - options)))
            continue;
        text_format(left, sizeof(left), "%s--%s %s",
                    option->letter ? (char[]){ '-', option->letter, ',', ' ', 0 } : "",
                    option->name, option->argument ? option->argument : "");
        buffer_printf(&out, "  %-20s %s\n", left, option->help);
    }
    buffer_puts(&out, "  -h, --help           print this, or a command's own options\n"
                      "  --version            print the version\n\n");
    jobs_write_names(&out);
    buffer_puts(
        &out, "Exit status: 0 yes or granted, 1 no or refused, 2 bad usage or input, 3 unknown\n");
    return cli_print(&out, EXIT_YES);
}

static int print_version(void)
{
    AUTO_BUFFER out = { 0 };

    buffer_puts(&out, "pebsprobe " VERSION "\n");
    return cli_print(&out, EXIT_YES);
}

struct global_flags {
    bool help, version;
};

static int parse_options(int argc, char **argv, struct invocation *call,
                         struct global_flags *global_flags)
{
    enum {
        VERSION_CODE = 256,
        FIRST_CODE
    };
    struct option table[OPTION_COUNT + 3] = { { "help", no_argument, NULL, 'h' },
                                              { "version", no_argument, NULL, VERSION_CODE } };
    char letters[2 * OPTION_COUNT + 3] = ":h", *end = letters + 2;

    for (int id = 0; id < OPTION_COUNT; id++) {
        table[id + 2] =
            (struct option){ options[id].name, options[id].argument != NULL, NULL,
                             options[id].letter ? options[id].letter : FIRST_CODE + id };
        if (options[id].letter)
            end = stpcpy(end,
                         (char[]){ options[id].letter, options[id].argument ? ':' : '\0', '\0' });
    }

    for (int code; (code = getopt_long(argc, argv, letters, table, NULL)) >= 0;) {
        if (code == ':')
            return cli_fail("%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < VERSION_CODE)
            return cli_fail("unknown option '-%c'; see 'pebsprobe --help'", optopt);
        if (code == '?')
            return cli_fail("unknown option '%s'; see 'pebsprobe --help'", argv[optind - 1]);

        global_flags->help |= code == 'h';
        global_flags->version |= code == VERSION_CODE;
        for (int id = 0; id < OPTION_COUNT; id++) {
            const char *value = optarg ? optarg : "";

            if (code != table[id + 2].val)
                continue;
            if (call->option[id] && !text_equal(call->option[id], value))
                return cli_fail("--%s can be given only once", options[id].name);
            call->option[id] = value;
        }
    }
    call->arguments = argv + optind;
    call->argument_count = (size_t)(argc - optind);
    return EXIT_YES;
}

static int check_usage(const struct command *command, const struct invocation *call)
{
    unsigned given = 0;

    for (int id = 0; id < OPTION_COUNT; id++) {
        if (call->option[id] && !(command->options & 1U << id))
            return cli_fail("'%s' does not take --%s", command->name, options[id].name);
        given |= call->option[id] ? 1U << id : 0;
    }
    FOR_EACH(set, exclusive) {
        unsigned all = given & *set, later = all & (all - 1);

        if (later)
            return cli_fail("--%s and --%s cannot be combined", options[__builtin_ctz(all)].name,
                            options[__builtin_ctz(later)].name);
    }
    if (call->option[OPTION_KERNEL] && !call->option[OPTION_FROM] &&
        command->options & TAKES(FROM) && !(command->options & TAKES(BUILD_ONLY)))
        return cli_fail("--kernel goes with --from and a CPUID dump");
    if (call->argument_count < command->least || call->argument_count > command->most)
        return cli_fail("usage: pebsprobe %s [OPTION...] %s", command->name, command->arguments);
    return EXIT_YES;
}

static const struct command *find_command(const char *name)
{
    FOR_EACH(command, commands)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

/* Keeps a closed stream closed to us, and its number from the next file that is opened. */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    struct invocation call = { 0 };
    struct global_flags global_flags = { 0 };
    struct error error;

    reserve_standard_streams();
    if (parse_options(argc, argv, &call, &global_flags) != EXIT_YES)
        return EXIT_USAGE;
    if (global_flags.version)
        return print_version();

    const struct command *command = call.argument_count ? find_command(call.arguments[0]) : NULL;
    if (call.argument_count && !command)
        return cli_fail("unknown command '%s'; see 'pebsprobe --help'", call.arguments[0]);
    if (global_flags.help)
        return print_help(command);
    if (command) {
        call.arguments++;
        call.argument_count--;
    } else {
        command = &commands[0];
    }
    if (check_usage(command, &call) != EXIT_YES)
        return EXIT_USAGE;

    command_function *run =
        command->run ? command->run
                     : (command_function *)module_symbol(command->module, command->symbol, &error);
    return run ? run(&call) : cli_fail("%s", error.message);
}
