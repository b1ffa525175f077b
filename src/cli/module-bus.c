/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <systemd/sd-bus.h>

#include "cli/module.h"
#include "daemon/bus-names.h"
#include "host/capture.h"

/* Long enough for bus activation on a busy host. */
#define TIMEOUT_USEC 5000000

int module_ask_daemon(struct facts *facts, struct error *error)
{
    CLEANUP(sd_bus_flush_close_unrefp) sd_bus *bus = NULL;
    CLEANUP(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    CLEANUP(sd_bus_error_free) sd_bus_error bus_error = SD_BUS_ERROR_NULL;
    const char *capture = NULL;

    int r = sd_bus_open_system(&bus);
    if (r >= 0)
        r = sd_bus_set_method_call_timeout(bus, TIMEOUT_USEC);
    if (r < 0)
        return error_set(error, r, "cannot reach the system bus: %s", strerror(-r));

    r = sd_bus_call_method(bus, BUS_NAME, BUS_PATH, BUS_INTERFACE, "GetCapture", &bus_error, &reply,
                           NULL);
    if (r >= 0)
        r = sd_bus_message_read(reply, "s", &capture);
    if (r < 0)
        return error_set(error, r, "%s", bus_error.message ? bus_error.message : strerror(-r));

    r = capture_parse(BUS_NAME, capture, facts, error);
    facts->source = SOURCE_LIVE;
    return r;
}
