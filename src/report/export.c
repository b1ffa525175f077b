/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/export.h"

#include <ctype.h>
#include <inttypes.h>

const char *const export_names[EXPORT_COUNT] = { "prometheus", "nfd", "nova" };

static void begin_gauge(const char *name, const char *help, struct buffer *out)
{
    buffer_printf(out, "# HELP pebsprobe_%s %s\n# TYPE pebsprobe_%s gauge\n", name, help, name);
}

/* The verdict's strings are printable already, so there is no line end to escape. */
static void write_label(const char *name, const char *value, struct buffer *out)
{
    buffer_printf(out, ",%s=\"", name);
    for (; *value; value++)
        buffer_printf(out, "%s%c", *value == '"' || *value == '\\' ? "\\" : "", *value);
    buffer_puts(out, "\"");
}

static void write_prometheus(const struct verdict *verdict, const struct losses *losses,
                             struct buffer *out)
{
    begin_gauge("host_info", "The host that the verdict is for.", out);
    buffer_printf(out, "pebsprobe_host_info{class=\"%s\"", host_class_names[verdict->class]);
    write_label("cpu", verdict->cpu, out);
    write_label("kernel", verdict->kernel, out);
    write_label("source", source_names[verdict->source], out);
    buffer_puts(out, "} 1\n");

    begin_gauge("host_unsafe", "Whether KVM offers PEBS where it must not be used.", out);
    buffer_printf(out, "pebsprobe_host_unsafe %d\n", verdict->unsafe);

    begin_gauge("capability", "1 for the state that a capability is in, and 0 for the others.",
                out);
    FOR_EACH_CAPABILITY(capability)
        for (enum state state = 0; state < STATE_COUNT; state++)
            buffer_printf(out, "pebsprobe_capability{capability=\"%s\",state=\"%s\"} %d\n",
                          capability_names[capability], state_names[state],
                          verdict->capability[capability].state == state);

    begin_gauge("measured", "Whether KVM was asked; otherwise the states are predicted.", out);
    buffer_printf(out, "pebsprobe_measured %d\n", verdict->capability[CAPABILITY_PEBS].measured);

    begin_gauge("reason_info", "Why a capability is not there.", out);
    FOR_EACH_CAPABILITY(capability)
        FOR_EACH_REASON(reason, &verdict->capability[capability].reasons)
            buffer_printf(out, "pebsprobe_reason_info{capability=\"%s\",reason=\"%s\"} 1\n",
                          capability_names[capability], reason_id(reason));

    begin_gauge("warning_info", "A warning about the host.", out);
    FOR_EACH_REASON(warning, &verdict->warnings)
        buffer_printf(out, "pebsprobe_warning_info{reason=\"%s\"} 1\n", reason_id(warning));

    if (verdict->emulator.has_pebs == STATE_YES) {
        begin_gauge("qemu_outdated",
                    "Whether pebsprobe's QEMU is older than the stock one. " OUR_QEMU_BUILD_COMMAND
                    " rebuilds it.",
                    out);
        buffer_puts(out, "pebsprobe_qemu_outdated{rebuild=\"" OUR_QEMU_BUILD_COMMAND "\"");
        write_label("version", verdict->emulator.version, out);
        write_label("stock_version", verdict->emulator.stock_version, out);
        buffer_printf(out, "} %d\n", verdict->emulator.outdated);
    }

    if (!losses || !losses->known[0])
        return;
    /* No counter, since it drops when a guest stops. */
    begin_gauge("suppressed_entries",
                "VM entries of the running guests at which a part of the PMU was withheld.", out);
    for (size_t i = 0; i < LOSS_COUNT; i++)
        if (losses->known[i])
            buffer_printf(out, "pebsprobe_suppressed_entries{reason=\"%s\"} %" PRIu64 "\n",
                          reason_definitions[loss_causes[i].reason].id, losses->entries[i]);
}

/* The hook starts no guest on a prediction, so none may be sent to a host because of one. */
static bool attracts_guests(const struct answer *answer)
{
    return answer->state == STATE_YES && answer->measured;
}

static void write_nfd(const struct verdict *verdict, struct buffer *out)
{
    buffer_puts(
        out, "# Written by pebsprobe: a label for each capability that KVM was found to give.\n");
    FOR_EACH_CAPABILITY(capability)
        if (attracts_guests(&verdict->capability[capability]))
            buffer_printf(out, "feature.node.kubernetes.io/pebsprobe-guest-%s=true\n",
                          capability_names[capability]);
}

static void write_nova(const struct verdict *verdict, struct buffer *out)
{
    bool any = false;

    buffer_puts(out,
                "# Written by pebsprobe: a trait for each capability that KVM was found to give.\n"
                "meta:\n  schema_version: '1.0'\n"
                "providers:\n  - identification:\n      uuid: '$COMPUTE_NODE'\n    traits:\n      "
                "additional:");
    FOR_EACH_CAPABILITY(capability) {
        if (!attracts_guests(&verdict->capability[capability]))
            continue;
        any = true;
        buffer_puts(out, "\n        - CUSTOM_GUEST_");
        for (const char *letter = capability_names[capability]; *letter; letter++)
            buffer_printf(out, "%c", *letter == '-' ? '_' : toupper((unsigned char)*letter));
    }
    buffer_puts(out, any ? "\n" : " []\n");
}

int export_write(enum export_format format, const struct verdict *verdict,
                 const struct losses *losses, struct buffer *out)
{
    if (format == EXPORT_PROMETHEUS)
        write_prometheus(verdict, losses, out);
    else if (format == EXPORT_NFD)
        write_nfd(verdict, out);
    else
        write_nova(verdict, out);
    return buffer_status(out);
}
