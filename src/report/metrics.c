/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/metrics.h"

#include <inttypes.h>

#include "base/text.h"
#include "verdict/likeness.h"

void metric_begin(const char *name, const char *help, struct buffer *out)
{
    buffer_printf(out, "# HELP pebsprobe_%s %s\n# TYPE pebsprobe_%s %s\n", name, help, name,
                  text_equal(strrchr(name, '_'), "_total") ? "counter" : "gauge");
}

void metric_write(const char *name, const char *const *labels, uint64_t value, struct buffer *out)
{
    buffer_printf(out, "pebsprobe_%s", name);
    for (const char *const *label = labels; label && *label; label += 2) {
        buffer_printf(out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
        /* That leaves no line end to escape. */
        for (const char *letter = PRINTABLE(label[1]); *letter; letter++)
            buffer_printf(out, "%s%c", *letter == '"' || *letter == '\\' ? "\\" : "", *letter);
        buffer_puts(out, "\"");
    }
    buffer_printf(out, "%s %" PRIu64 "\n", labels ? "}" : "", value);
}

static void write_single(const char *name, const char *help, const char *const *labels,
                         uint64_t value, struct buffer *out)
{
    metric_begin(name, help, out);
    metric_write(name, labels, value, out);
}

static void write_verdict(const struct verdict *verdict, struct buffer *out)
{
    write_single("host_info", "The host that the verdict is for.",
                 LABELS("class", host_class_names[verdict->class], "cpu", verdict->cpu, "kernel",
                        verdict->kernel, "source", source_names[verdict->source]),
                 1, out);
    write_single("host_unsafe", "Whether KVM offers PEBS where it must not be used.", NULL,
                 verdict->unsafe, out);

    metric_begin("capability", "1 for the state that a capability is in, and 0 for the others.",
                 out);
    FOR_EACH_CAPABILITY(each)
        for (enum state state = 0; state < STATE_COUNT; state++)
            metric_write("capability",
                         LABELS("capability", capability_names[each], "state", state_names[state]),
                         verdict->capability[each].state == state, out);
    write_single("measured", "Whether KVM was asked; otherwise the states are predicted.", NULL,
                 verdict->capability[CAPABILITY_PEBS].measured, out);

    metric_begin("reason_info", "Why a capability is not there.", out);
    FOR_EACH_CAPABILITY(each)
        FOR_EACH_REASON(reason, &verdict->capability[each].reasons)
            metric_write("reason_info",
                         LABELS("capability", capability_names[each], "reason", reason_id(reason)),
                         1, out);

    metric_begin("warning_info", "A warning about the host.", out);
    FOR_EACH_REASON(warning, &verdict->warnings)
        metric_write("warning_info", LABELS("reason", reason_id(warning)), 1, out);
}

static void write_last_run(const struct last_run *run, struct buffer *out)
{
    write_single("verify_timestamp_seconds", "When root last ran verify.", NULL, run->time, out);
    metric_begin("verify_result", "1 for the state that it came to, and 0 for the others.", out);
    for (enum state state = 0; state < STATE_COUNT; state++)
        metric_write("verify_result", LABELS("state", state_names[state]), run->state == state,
                     out);
    write_single("verify_outdated", "Whether the kernel or its KVM has changed since.", NULL,
                 run->is_outdated, out);
}

/* No counter, since it drops when a guest stops. */
static void write_losses(const struct losses *losses, struct buffer *out)
{
    metric_begin("suppressed_entries",
                 "VM entries of the running guests at which a part of the PMU was withheld.", out);
    for (size_t i = 0; i < LOSS_COUNT; i++)
        if (losses->known[i])
            metric_write("suppressed_entries",
                         LABELS("reason", reason_definitions[loss_causes[i].reason].id),
                         losses->entries[i], out);
}

void metrics_write_host(const struct facts *facts, const struct verdict *verdict,
                        const struct live_readings *live, struct buffer *out)
{
    const struct likeness likeness = likeness_of(facts, verdict);
    const struct emulator *ours = &verdict->emulator;

    write_verdict(verdict, out);
    if (verdict->pool.known)
        write_single("pool_info", "The hosts with the same pool can take each other's guests.",
                     LABELS("pool", POOL_ID(&likeness)), 1, out);
    if (ours->has_pebs == STATE_YES)
        write_single("qemu_outdated",
                     "Whether pebsprobe's QEMU is older than the stock one. " OUR_QEMU_BUILD_COMMAND
                     " rebuilds it.",
                     LABELS("rebuild", OUR_QEMU_BUILD_COMMAND, "version", ours->version,
                            "stock_version", ours->stock_version),
                     ours->outdated, out);
    if (live->verify.time)
        write_last_run(&live->verify, out);
    if (live->losses.known[0])
        write_losses(&live->losses, out);
}
