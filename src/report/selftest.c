/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/selftest.h"

#include <inttypes.h>

#include "base/text.h"
#include "capability/definition.h"
#include "report/host-json.h"
#include "report/host-text.h"

static json_object *add_finding(struct json_builder *json, json_object *parent, const char *key,
                                const struct finding *finding)
{
    json_object *item = json_add_object(json, parent, key);

    json_add_string(json, item, "state", state_names[finding->state]);
    json_add_string(json, item, "layer", finding->layer);
    report_add_reasons(json, item, "reasons", &finding->reasons);
    return item;
}

void selftest_write_json(const struct observations *seen, const struct diagnosis *diagnosis,
                         struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    json_object *machine = json_add_object(&json, json.root, "machine");
    json_add_string(&json, machine, "cpu", diagnosis->cpu);
    json_add_string(&json, machine, "kernel", facts_text(&seen->facts, FACT_KERNEL_RELEASE));
    json_add_string(&json, machine, "hypervisor", *seen->hypervisor ? seen->hypervisor : NULL);

    json_object *capabilities = json_add_object(&json, json.root, "capabilities");
    FOR_EACH_CAPABILITY(capability)
        add_finding(&json, capabilities, capability_names[capability],
                    diagnosis->capability[capability]);

    json_object *tests = json_add_object(&json, json.root, "tests");
    for (enum trial trial = 0; trial < TRIAL_COUNT; trial++) {
        const struct observation *observation = &seen->trial[trial];
        json_object *item = add_finding(&json, tests, trial_names[trial], &diagnosis->trial[trial]);

        json_add_number(&json, item, "seen", observation->seen);
        json_add_number(&json, item, "right", observation->right);
        json_add_string(&json, item, "error",
                        observation->error ? strerrorname_np(observation->error) : NULL);
    }

    report_add_reasons(&json, json.root, "warnings", &diagnosis->warnings);
    json_add_string(&json, json.root, "operator_message",
                    *diagnosis->operator_message ? diagnosis->operator_message : NULL);
    json_add_string(&json, json.root, "perf_record", diagnosis->perf_record);
    json_add_string(&json, json.root, "perf_record_via_pt", diagnosis->perf_record_via_pt);
    json_finish(&json, out);
}

static void write_row(enum trial trial, const struct observation *observation,
                      const struct finding *finding, struct buffer *out)
{
    char evidence[64];

    if (observation->error)
        text_format(evidence, sizeof(evidence), "does not open");
    else
        text_format(evidence, sizeof(evidence), "%" PRIu64 " of %" PRIu64 " right",
                    observation->right, observation->seen);

    buffer_printf(out, "  %-17s%s%-8s%s", trial_names[trial], screen_colour(finding->state),
                  state_names[finding->state], screen_plain());
    if (finding->layer)
        buffer_printf(out, "%-17s %s: %s\n", evidence, finding->layer,
                      reason_id(&finding->reasons.item[0]));
    else
        buffer_printf(out, "%s\n", evidence);
}

void selftest_write_text(const struct observations *seen, const struct diagnosis *diagnosis,
                         struct buffer *out)
{
    const struct finding *first_fault = NULL;

    buffer_printf(out, "%s%s %s%s: %s, Linux %s\n", screen_bold(),
                  *seen->hypervisor ? "In a guest of" : "On bare",
                  *seen->hypervisor ? seen->hypervisor : "metal", screen_plain(), diagnosis->cpu,
                  seen->facts.item[FACT_KERNEL_RELEASE].text);
    for (enum trial trial = 0; trial < TRIAL_COUNT; trial++) {
        write_row(trial, &seen->trial[trial], &diagnosis->trial[trial], out);
        if (!first_fault && diagnosis->trial[trial].layer)
            first_fault = &diagnosis->trial[trial];
    }

    FOR_EACH_REASON(warning, &diagnosis->warnings) {
        buffer_puts(out, "\n");
        report_write_reason(warning, out);
    }
    if (first_fault) {
        buffer_puts(out, "\n");
        report_write_reason(&first_fault->reasons.item[0], out);
    }
    if (*diagnosis->operator_message) {
        buffer_puts(out, "\nTo send to your operator:\n  ");
        screen_wrap(out, 2, 2, diagnosis->operator_message);
    }
    buffer_printf(out, "\nThe best that works here:\n  %s\n", diagnosis->perf_record);
    if (diagnosis->perf_record_via_pt)
        buffer_printf(out, "With PEBS output to PT:\n  %s\n", diagnosis->perf_record_via_pt);
}
