/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "interface.h"

#include "base/text.h"
#include "bus-names.h"
#include "host/capture.h"
#include "report/host-json.h"

enum {
    PROPERTY_HOST_CLASS = CAPABILITY_COUNT,
    PROPERTY_POLICY_ERROR,
    PROPERTY_COUNT
};

/* The capabilities come first, in their own order. */
static const char *const property_names[PROPERTY_COUNT] = {
#define CAPABILITY(code, name, property, needs) property,
#include "model/capabilities.inc"
    "HostClass",
    "PolicyError",
};

static const char *property_value(const struct daemon_state *state, int property)
{
    if (property == PROPERTY_HOST_CLASS)
        return host_class_names[state->verdict.class];
    if (property == PROPERTY_POLICY_ERROR)
        return state->policy_error.message;
    return state_names[state->verdict.capability[property].state];
}

static int get_property(sd_bus *bus, const char *path, const char *interface, const char *name,
                        sd_bus_message *reply, void *data, sd_bus_error *error)
{
    const struct daemon *daemon = data;

    (void)bus, (void)path, (void)interface, (void)error;
    return sd_bus_message_append(reply, "s",
                                 property_value(&daemon->state, TEXT_LOOKUP(property_names, name)));
}

static int get_capability(sd_bus_message *call, void *data, sd_bus_error *error)
{
    const struct daemon *daemon = data;
    CLEANUP(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    const char *name;

    int r = sd_bus_message_read(call, "s", &name);
    if (r < 0)
        return r;
    int capability = TEXT_LOOKUP(capability_names, name);
    if (capability < 0)
        return sd_bus_error_setf(error, BUS_ERROR_UNKNOWN_CAPABILITY, "Unknown capability '%s'",
                                 PRINTABLE(name));

    const struct answer *answer = &daemon->state.verdict.capability[capability];
    r = sd_bus_message_new_method_return(call, &reply);
    if (r >= 0)
        r = sd_bus_message_append(reply, "ss", state_names[answer->state], answer_basis(answer));
    if (r >= 0)
        r = sd_bus_message_open_container(reply, 'a', "(sss)");
    FOR_EACH_REASON(reason, &answer->reasons)
        if (r >= 0)
            r = sd_bus_message_append(reply, "(sss)", reason_id(reason), REASON_MESSAGE(reason),
                                      reason_fix(reason));
    if (r >= 0)
        r = sd_bus_message_close_container(reply);
    return r < 0 ? r : sd_bus_send(NULL, reply, NULL);
}

static int get_report(sd_bus_message *call, void *data, sd_bus_error *error)
{
    const struct daemon *daemon = data;
    AUTO_BUFFER json = { 0 };

    (void)error;
    int r = report_write_json(&daemon->state.verdict, &json);
    return r < 0 ? r : sd_bus_reply_method_return(call, "s", json.data);
}

static int get_capture(sd_bus_message *call, void *data, sd_bus_error *error)
{
    const struct daemon *daemon = data;
    AUTO_BUFFER json = { 0 };

    (void)error;
    int r = capture_write(&daemon->state.facts, &json);
    return r < 0 ? r : sd_bus_reply_method_return(call, "s", json.data);
}

static int evaluate(sd_bus_message *call, void *data, sd_bus_error *error)
{
    struct daemon *daemon = data;

    return evaluation_start(&daemon->evaluations, &daemon->state, call, error);
}

static int refresh(sd_bus_message *call, void *data, sd_bus_error *error)
{
    (void)error;
    int r = interface_refresh(data, true);
    return r < 0 ? r : sd_bus_reply_method_return(call, NULL);
}

#define PROPERTY(name) \
    SD_BUS_PROPERTY(name, "s", get_property, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE)

static const sd_bus_vtable vtable[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_METHOD_WITH_ARGS("GetCapability", SD_BUS_ARGS("s", name),
                            SD_BUS_RESULT("s", state, "s", basis, "a(sss)", reasons),
                            get_capability, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("GetReport", SD_BUS_NO_ARGS, SD_BUS_RESULT("s", report), get_report,
                            SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("GetCapture", SD_BUS_NO_ARGS, SD_BUS_RESULT("s", capture), get_capture,
                            SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("Evaluate", SD_BUS_ARGS("s", domain_xml),
                            SD_BUS_RESULT("s", decision, "s", xml), evaluate,
                            SD_BUS_VTABLE_UNPRIVILEGED),
    /* Without that flag sd-bus admits only root, even under a lax bus policy. */
    SD_BUS_METHOD("Refresh", NULL, NULL, refresh, 0),
    PROPERTY("HostClass"),
#define CAPABILITY(code, name, property, needs) PROPERTY(property),
#include "model/capabilities.inc"
    PROPERTY("PolicyError"),
    SD_BUS_VTABLE_END,
};

int interface_publish(struct daemon *daemon)
{
    int r = sd_bus_add_object_vtable(daemon->bus, NULL, BUS_PATH, BUS_INTERFACE, vtable, daemon);

    return r < 0 ? r : sd_bus_request_name(daemon->bus, BUS_NAME, 0);
}

int interface_refresh(struct daemon *daemon, bool force)
{
    const struct error policy_error = daemon->state.policy_error;
    const char *before[PROPERTY_COUNT], *changed[PROPERTY_COUNT + 1] = { 0 };
    size_t count = 0;

    for (int property = 0; property < PROPERTY_COUNT; property++)
        before[property] = property_value(&daemon->state, property);
    before[PROPERTY_POLICY_ERROR] = policy_error.message;

    daemon_state_update(&daemon->state, force);
    exports_update(&daemon->exports, &daemon->state.facts, &daemon->state.verdict);

    for (int property = 0; property < PROPERTY_COUNT; property++)
        if (!text_equal(before[property], property_value(&daemon->state, property)))
            changed[count++] = property_names[property];
    return count ? sd_bus_emit_properties_changed_strv(daemon->bus, BUS_PATH, BUS_INTERFACE,
                                                       (char **)changed)
                 : 0;
}
