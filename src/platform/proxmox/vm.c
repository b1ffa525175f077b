/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* See config_to_command() in qemu-server. */
#include "platform/proxmox/vm.h"

#include <inttypes.h>

#include "base/encoding.h"
#include "base/shell.h"
#include "base/stamp.h"
#include "base/text.h"
#include "guest/qemu-option.h"
#include "platform/cmdline/rewrite.h"

/* QEMU has no comments, and this option changes nothing for a guest that does not look for it. */
#define MARKER "name=opt/org.pebsprobe/args,string="
#define MARKER_VERSION 1

#define LOST_TICKS "kvm-pit.lost_tick_policy=discard"

#define COMMAND_SIZE_MAX MIB
#define PRETTY_BREAK " \\\n  -"

/* Proxmox may print remarks before the command. --pretty breaks lines even inside quotes. */
static void find_command(const char *text, struct buffer *out)
{
    while (*text && *text != '/') {
        text = strchrnul(text, '\n');
        text += strspn(text, TEXT_SPACE);
    }
    for (const char *end; (end = strstr(text, PRETTY_BREAK)); text = end + strlen(PRETTY_BREAK))
        buffer_printf(out, "%.*s -", (int)(end - text), text);
    buffer_puts(out, text);
    while (out->size && strchr(TEXT_SPACE, out->data[out->size - 1]))
        buffer_truncate(out, out->size - 1);
}

static int split_words(const char *name, const struct buffer *input, struct proxmox_vm *vm,
                       struct error *error)
{
    AUTO_BUFFER text = { 0 };

    if (input->size > COMMAND_SIZE_MAX)
        return error_set(error, -EFBIG, "%s: larger than a command's limit of 1 MiB", name);
    int r = encoding_normalize(name, input, &text, error);
    if (r < 0)
        return r;

    find_command(text.data, &vm->text);
    r = vm->text.failed ? -ENOMEM : shell_split(vm->text.data, &vm->words);
    if (r == -EINVAL)
        return error_set(error, r, "%s: not one command, as 'qm showcmd' prints it", name);
    return r < 0 ? error_no_memory(error) : 0;
}

/* The index of the first value of OPTION that contains PART, or 0. */
static size_t find_value(const char *const *words, const char *option, const char *part)
{
    for (size_t i = 1; words[i - 1] && words[i]; i++)
        if (text_equal(words[i - 1], option) && strstr(words[i], part))
            return i;
    return 0;
}

/* Proxmox sets this for Windows, whose HPET it turns off. Up to 8.3.9 it comes after -machine. */
static bool has_late_global(const char *const *words, size_t machine)
{
    bool no_hpet = strstr(words[machine], "hpet=off");

    for (size_t i = 0; i < machine; i++)
        no_hpet |= text_equal(words[i], "-no-hpet");
    return no_hpet && find_value(words, "-global", LOST_TICKS) == machine + 2;
}

/* From 8.2.1 on a template runs without KVM. Before, its disks are renamed or read-only. */
static bool looks_like_template(const char *const *words, size_t machine, const char *id)
{
    char disk[64];

    text_format(disk, sizeof(disk), "base-%s-", id);
    for (size_t i = 0; i < machine; i++)
        if (strstr(words[i], disk) ||
            (strstr(words[i], "id=drive-") && strstr(words[i], "readonly=on")))
            return true;
    return strstr(words[machine], "accel=tcg");
}

/* Proxmox's own options end with its -machine, or with up to three that follow it. */
static void find_args(struct proxmox_vm *vm, const char *id)
{
    const char *const *words = vm->words;
    size_t machine = find_value(words, "-machine", "+pve"), next = machine + 1;

    if (!machine)
        return;
    if (has_late_global(words, machine))
        next += 2;
    vm->hibernated = text_equal(words[next], "-loadstate") && words[next + 1];
    if (vm->hibernated)
        next += 2;
    vm->is_template =
        text_equal(words[next], "-snapshot") && looks_like_template(words, machine, id);
    vm->args = next + vm->is_template;
}

static bool find_balloon_id(const struct qemu_command *command, struct qemu_option *id)
{
    const char *device = command->argv[command->balloon];

    return command->balloon && *device != '{' && qemu_option_find(device, "id", NULL, id);
}

/* Of all that our options repeat or refer to. The rest is judged afresh at each start. */
static uint64_t stamp_settings(const struct qemu_command *base)
{
    struct qemu_option id;
    const char *const settings[] = {
        base->argv[base->cpu],
        base->overcommit ? base->argv[base->overcommit] : "",
        find_balloon_id(base, &id) ? id.value : "",
    };
    uint64_t stamp = STAMP_START;

    FOR_EACH(setting, settings)
        stamp = stamp_bytes(stamp, *setting, strlen(*setting) + 1);
    return stamp;
}

struct marker {
    uint64_t version, words, stamp;
};

static int read_marker(const char *text, struct marker *marker, struct requests *requests,
                       struct error *error)
{
    uint64_t *const fields[] = { &marker->version, &marker->words, &marker->stamp };

    text = text_after(text, MARKER);
    FOR_EACH(field, fields) {
        text = text ? text_read_number(text, 16, *field) : NULL;
        text = text ? text_after(text, ":") : NULL;
    }
    if (text && marker->version == MARKER_VERSION)
        return requests_parse("the marker in args:", text, requests, error);
    return error_set(error, -EINVAL,
                     "the marker in args: was edited, or is a newer pebsprobe's; remove the "
                     "options from '-fw_cfg " MARKER "' on");
}

/* The marker counts our words. If one was taken out, the count must not claim one of the user's. */
static bool has_our_options(const char *const *words, uint64_t count)
{
    static const char *const ours[] = { "-cpu", "-overcommit", "-set" };

    for (uint64_t i = 0; i < count; i += 2)
        if (TEXT_LOOKUP(ours, words[i] ?: "") < 0 || !words[i + 1])
            return false;
    return count % 2 == 0;
}

/* With CPU hotplug Proxmox boots one vCPU, and plugs in the rest by the name of its model. */
static void expect_cpu_devices(struct qemu_command *base)
{
    struct guest *guest = &base->guest;

    if (base->boot_vcpus == 1 && guest->vcpus > 1 && guest->cpu != CPU_PASSTHROUGH)
        text_format(guest->cpu_device, sizeof(guest->cpu_device), "%s-x86_64-cpu", guest->model);
}

int proxmox_vm_parse(const char *name, const struct buffer *input, struct proxmox_vm *vm,
                     struct error *error)
{
    struct marker marker = { 0 };

    int r = split_words(name, input, vm, error);
    if (r < 0)
        return r;

    const char *const *words = vm->words;
    size_t id = find_value(words, "-id", ""), cpu = find_value(words, "-cpu", "");
    if (id)
        find_args(vm, words[id]);
    if (!id || !cpu || cpu >= vm->args)
        return error_set(error, -EINVAL, "%s: not the output of 'qm showcmd VMID'", name);

    size_t found = find_value(words + vm->args, "-fw_cfg", MARKER), at = vm->args + found;
    vm->has_marker = found != 0;
    if (found && (r = read_marker(words[at], &marker, &vm->requests, error)) < 0)
        return r;
    if (found && !has_our_options(words + at + 1, marker.words))
        return error_set(error, -EINVAL,
                         "some of pebsprobe's options in args: are gone; remove the rest of them, "
                         "from '-fw_cfg " MARKER "' on");

    size_t count = vm->args;
    while (words[count])
        count++;
    vm->others = calloc(count + 1, sizeof(*vm->others));
    if (!vm->others)
        return error_no_memory(error);
    for (size_t i = 0, kept = 0; words[i]; i++)
        if (!found || i + 1 < at || i > at + marker.words)
            vm->others[kept++] = words[i];

    r = qemu_command_parse(words, &vm->whole, error);
    if (r == 0)
        r = qemu_command_parse(vm->others, &vm->base, error);
    if (r < 0)
        return r;
    vm->changed = found && marker.stamp != stamp_settings(&vm->base);
    expect_cpu_devices(&vm->base);

    /* Proxmox's defaults, which x86-64-v2-AES and its like are built on, name no real CPU. */
    if (text_equal(vm->base.guest.model, "kvm64") || text_equal(vm->base.guest.model, "qemu64"))
        vm->base.guest.cpu = CPU_DEFAULT;
    return 0;
}

void proxmox_vm_clear(struct proxmox_vm *vm)
{
    buffer_clear(&vm->text);
    free(TAKE(vm->words));
    free(TAKE(vm->others));
}

static void append_option(const char *name, const char *value, struct buffer *out)
{
    buffer_printf(out, " %s ", name);
    shell_quote(value, out);
}

int proxmox_vm_write_args(const struct proxmox_vm *vm, const struct requests *requests,
                          const struct plan *plan, struct buffer *out)
{
    CLEANUP(qemu_rewrite_clear) struct qemu_rewrite rewrite = { 0 };
    struct qemu_command base = vm->base;
    struct qemu_option id;

    base.guest.requests = *requests;
    if (qemu_command_rewrite(&base, plan, &rewrite) < 0)
        return -ENOMEM;

    for (const char *const *word = vm->others + vm->args; *word; word++) {
        shell_quote(*word, out);
        buffer_puts(out, " ");
    }

    bool sets_balloon = plan->stop_page_reporting && find_balloon_id(&base, &id);
    buffer_printf(out, "-fw_cfg " MARKER "%x:%x:%016" PRIx64, MARKER_VERSION,
                  2U * (1U + plan->lock + sets_balloon), stamp_settings(&base));
    FOR_EACH_CAPABILITY(each)
        if (requests->policy[each] != REQUEST_NONE)
            buffer_printf(out, ":%s=%s", capability_names[each],
                          request_names[requests->policy[each]]);

    append_option("-cpu", rewrite.cpu.data, out);
    if (plan->lock)
        append_option("-overcommit", rewrite.overcommit.data ?: "mem-lock=on", out);
    if (sets_balloon) {
        char setting[sizeof(id.value) + 64];

        text_format(setting, sizeof(setting), "device.%s.free-page-reporting=off", id.value);
        append_option("-set", setting, out);
    }
    return buffer_status(out);
}
