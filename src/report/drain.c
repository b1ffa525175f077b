/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/drain.h"

#include "base/text.h"
#include "report/host-json.h"
#include "report/host-text.h"
#include "report/table.h"

#define NAMES_SHOWN 4

/* The hosts that refuse for REASON, or with NO_REASON those that take the guest. */
static const char *name_hosts(const struct drain *drain, const struct drain_guest *guest,
                              uint8_t reason, struct buffer *names)
{
    size_t count = 0;

    buffer_truncate(names, 0);
    for (size_t host = 0; host < drain_host_count(drain); host++)
        if (drain_reception(guest, host).reason == reason && count++ < NAMES_SHOWN)
            buffer_printf(names, "%s%s", count > 1 ? ", " : "",
                          PRINTABLE(drain_host_name(drain, host)));
    if (count > NAMES_SHOWN)
        buffer_printf(names, " and %zu more", count - NAMES_SHOWN);
    return buffer_text(names);
}

static const char *describe_places(const struct drain *drain, const struct drain_guest *guest,
                                   struct buffer *names)
{
    if (drain_guest_state(guest) != STATE_YES)
        return drain_guest_state(guest) == STATE_NO ? "NOWHERE" : "not known";
    if (!guest->has_request && !guest->obstacles.count)
        return "wherever libvirt takes it";
    return name_hosts(drain, guest, NO_REASON, names);
}

static void write_obstacles(const struct drain *drain, const struct drain_guest *guest,
                            struct buffer *out)
{
    AUTO_BUFFER names = { 0 };

    if (*guest->error.message)
        buffer_printf(out, "\n%s: %s\n", guest->candidate.guest.name, guest->error.message);
    FOR_EACH_REASON(reason, &guest->obstacles) {
        buffer_printf(out, "\n%s%s%s is held back from %s:\n", screen_bold(),
                      guest->candidate.guest.name, screen_plain(),
                      name_hosts(drain, guest, (uint8_t)reason->code, &names));
        report_write_reason(reason, out);
    }
    out->failed |= names.failed;
}

void drain_write_text(const struct drain *drain, struct buffer *out)
{
    const struct drain_guest *end = drain->guests + drain->guest_count;
    AUTO_BUFFER names = { 0 }, ids = { 0 };
    struct table table = { 0 };
    size_t free_to_go = 0;

    TABLE_ROW(&table, "GUEST", "CAN GO TO", "HELD BACK ELSEWHERE BY");
    for (const struct drain_guest *guest = drain->guests; guest < end; guest++) {
        buffer_truncate(&ids, 0);
        FOR_EACH_REASON(reason, &guest->obstacles)
            buffer_printf(&ids, "%s%s", ids.size ? ", " : "", reason_id(reason));
        TABLE_ROW(&table, guest->candidate.guest.name, describe_places(drain, guest, &names),
                  buffer_text(&ids));
    }
    table_write_text(&table, out);

    for (const struct drain_guest *guest = drain->guests; guest < end; guest++) {
        if (drain_guest_state(guest) == STATE_YES)
            free_to_go++;
        else
            write_obstacles(drain, guest, out);
    }
    buffer_printf(out, "\n%zu of %zu running guests can move live.\n", free_to_go,
                  drain->guest_count);
    out->failed |= names.failed || ids.failed;
}

static void add_guest(struct json_builder *json, json_object *list, const struct drain *drain,
                      const struct drain_guest *guest)
{
    json_object *item = json_object_new_object();

    json_add_string(json, item, "name", guest->candidate.guest.name);
    json_add_string(json, item, "state", state_names[drain_guest_state(guest)]);
    json_add_bool(json, item, "has_request", guest->has_request);

    json_object *hosts = json_add_array(json, item, "hosts");
    for (size_t host = 0; host < drain_host_count(drain); host++) {
        const struct reception reception = drain_reception(guest, host);
        json_object *answer = json_add_object(json, hosts, NULL);

        json_add_string(json, answer, "name", drain_host_name(drain, host));
        json_add_string(json, answer, "state", state_names[reception.state]);
        json_add_string(json, answer, "reason", reason_name(reception.reason));
    }
    report_add_reasons(json, item, "reasons", &guest->obstacles);
    json_add_string(json, item, "error", *guest->error.message ? guest->error.message : NULL);
    json_append_line(json, list, item);
}

void drain_write_json(const struct drain *drain, struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);

    json_add_string(&json, json.root, "state", state_names[drain_state(drain)]);

    json_object *list = json_add_array(&json, json.root, "guests");
    for (size_t i = 0; i < drain->guest_count; i++)
        add_guest(&json, list, drain, &drain->guests[i]);
    json_finish(&json, out);
}
