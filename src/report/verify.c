/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/verify.h"

#include <inttypes.h>

#include "base/text.h"
#include "config.h"
#include "host/capture.h"
#include "report/host-json.h"
#include "report/host-text.h"

static json_object *add_finding(struct json_builder *json, json_object *parent, const char *key,
                                const struct verify_finding *finding,
                                const struct measurement *measurement)
{
    json_object *item = json_add_object(json, parent, key);

    json_add_string(json, item, "state", state_names[finding->state]);
    json_add_bool(json, item, "ran", measurement->ran && !measurement->error);
    report_add_reasons(json, item, "reasons", &finding->reasons);
    return item;
}

void verify_write_json(const struct evidence *evidence, const struct verify_findings *findings,
                       struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    json_add_string(&json, json.root, "version", VERSION);
    json_add_string(&json, json.root, "state", state_names[findings->overall]);
    report_add_host(&json, json.root, &evidence->verdict);
    json_add_bool(&json, json.root, "pebs_enabled", evidence->pebs_enabled);
    add_finding(&json, json.root, "guest", &findings->guest, &evidence->guest);

    json_object *capabilities = json_add_object(&json, json.root, "capabilities");
    FOR_EACH_CAPABILITY(capability) {
        const struct measurement *measurement = &evidence->capability[capability];
        json_object *item = add_finding(&json, capabilities, capability_names[capability],
                                        &findings->capability[capability], measurement);

        json_add_string(&json, item, "promised",
                        state_names[evidence->verdict.capability[capability].state]);
        json_add_number(&json, item, "wanted", measurement->wanted);
        json_add_number(&json, item, "seen", measurement->seen);
        json_add_number(&json, item, "right", measurement->right);
    }

    json_object *isolation = json_add_object(&json, json.root, "isolation");
    for (size_t i = 0; i < ISOLATION_COUNT; i++) {
        if (!evidence->isolation[i].ran)
            continue;

        json_object *item = add_finding(&json, isolation, isolation_definitions[i].name,
                                        &findings->isolation[i], &evidence->isolation[i]);
        json_add_number(&json, item, "examined", evidence->isolation[i].seen);
        json_add_number(&json, item, "foreign", evidence->isolation[i].foreign);
    }

    json_object *capture = json_add_object(&json, json.root, "capture");
    capture_add(&json, capture, &evidence->facts);
    json_finish(&json, out);
}

/* The reasons are gathered in ALL, to be told once each. */
static void write_row(const char *name, const struct verify_finding *finding, const char *figures,
                      struct reasons *all, struct buffer *out)
{
    buffer_printf(out, "  %-17s%s%-8s%s%s", name, screen_colour(finding->state),
                  finding->state == STATE_UNKNOWN ? "not run" : state_names[finding->state],
                  screen_plain(), figures);
    if (finding->reasons.count)
        buffer_printf(out, "%s%s", *figures ? ", " : "", reason_id(&finding->reasons.item[0]));
    buffer_puts(out, "\n");
    reasons_extend(all, &finding->reasons);
}

void verify_write_text(const struct evidence *evidence, const struct verify_findings *findings,
                       struct buffer *out)
{
    struct reasons reasons = findings->guest.reasons;
    const char *heading = "The guest sees nothing of the host's in:\n";
    char figures[80];

    buffer_printf(out, "%sVerified: %s%s%s (%s, Linux %s)\n", screen_bold(),
                  screen_colour(findings->overall), state_names[findings->overall], screen_plain(),
                  evidence->verdict.cpu, evidence->verdict.kernel);
    buffer_puts(out, "A guest can use:\n");
    FOR_EACH_CAPABILITY(capability) {
        const struct measurement *measurement = &evidence->capability[capability];

        *figures = '\0';
        if (measurement->ran && !measurement->error)
            text_format(figures, sizeof(figures), "%" PRIu64 " of %" PRIu64 " right",
                        measurement->right, measurement->seen);
        if (findings->capability[capability].counts || capability == CAPABILITY_COUNTERS)
            write_row(capability_names[capability], &findings->capability[capability], figures,
                      &reasons, out);
    }
    for (size_t i = 0; i < ISOLATION_COUNT; i++) {
        const struct measurement *measurement = &evidence->isolation[i];

        if (!measurement->ran)
            continue;
        buffer_puts(out, heading);
        heading = "";
        *figures = '\0';
        if (!measurement->error)
            text_format(figures, sizeof(figures), "%" PRIu64 " found in %" PRIu64 " examined",
                        measurement->foreign, measurement->seen);
        write_row(isolation_definitions[i].name, &findings->isolation[i], figures, &reasons, out);
    }
    if (!evidence->pebs_enabled)
        buffer_puts(out, "PEBS was never enabled.\n");

    FOR_EACH_REASON(reason, &reasons) {
        buffer_puts(out, "\n");
        report_write_reason(reason, out);
    }
}
