/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/cmdline/rewrite.h"

#include "base/json.h"
#include "base/text.h"
#include "guest/qemu-cpu.h"

static void append_state(const char *name, enum state state, struct buffer *out)
{
    if (state != STATE_UNKNOWN)
        buffer_printf(out, ",%s=%s", name, state == STATE_YES ? "on" : "off");
}

/* The last setting wins in a list, but JSON has no room for two. */
static void stop_page_reporting(const char *device, struct buffer *out)
{
    if (*device != '{') {
        size_t size = strlen(device);

        while (size && device[size - 1] == ',')
            size--;
        buffer_printf(out, "%.*s,free-page-reporting=off", (int)size, device);
        return;
    }

    CLEANUP(json_release) json_object *object = json_tokener_parse(device);
    if (object)
        json_object_object_del(object, "free-page-reporting");

    const char *text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
    if (object && text)
        buffer_puts(out, text);
    else
        out->failed = true;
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
        if (TEXT_LOOKUP(capability_names, option.key) < 0 &&
            !(text_equal(option.key, "migratable") && plan->migratable != STATE_UNKNOWN))
            buffer_printf(out, ",%.*s", (int)option.size, option.start);

    append_state("pmu", plan->pmu, out);
    if (plan->pebs_property)
        buffer_puts(out, ",pebs=true");
    append_state("migratable", plan->migratable, out);
    append_state("intel-pt", plan->intel_pt, out);
    if (plan->set_lbr_format)
        buffer_printf(out, ",lbr-fmt=%u", plan->lbr_format);
    if (plan->mask_tsx && !qemu_cpu_find(cpu, "hle", &option))
        buffer_puts(out, ",hle=off");
    if (plan->mask_tsx && !qemu_cpu_find(cpu, "rtm", &option))
        buffer_puts(out, ",rtm=off");
    if (plan->hide_ds)
        buffer_puts(out, ",ds=off");
    if (plan->hide_dtes64)
        buffer_puts(out, ",dtes64=off");
    if (plan->hide_kvmclock)
        buffer_puts(out, ",kvmclock=off");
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
    if (!requests_named(&command->guest.requests))
        return 0;

    rewrite_cpu(command->argv[command->cpu], plan, &rewrite->cpu);
    rewrite->argv[command->cpu] = rewrite->cpu.data;
    if (plan->stop_page_reporting) {
        stop_page_reporting(command->argv[command->balloon], &rewrite->balloon);
        rewrite->argv[command->balloon] = rewrite->balloon.data;
    }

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
    return rewrite->cpu.failed || rewrite->overcommit.failed || rewrite->balloon.failed ? -ENOMEM
                                                                                        : 0;
}

void qemu_rewrite_clear(struct qemu_rewrite *rewrite)
{
    free(TAKE(rewrite->argv));
    buffer_clear(&rewrite->cpu);
    buffer_clear(&rewrite->overcommit);
    buffer_clear(&rewrite->balloon);
}
