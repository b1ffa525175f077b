/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bus-flood reply|no-reply XML: calls Evaluate as fast as the bus takes it, until it is killed. */
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-bus.h>

#include "daemon/bus-names.h"

int main(int argc, char **argv)
{
    sd_bus *bus;
    uint64_t cookie;

    if (argc != 3 || sd_bus_open_system(&bus) < 0)
        return EXIT_FAILURE;
    for (;;) {
        sd_bus_message *call;

        /* Without a place for the cookie, sd-bus asks for no reply. */
        if (sd_bus_message_new_method_call(bus, &call, BUS_NAME, BUS_PATH, BUS_INTERFACE,
                                           "Evaluate") < 0 ||
            sd_bus_message_append(call, "s", argv[2]) < 0 ||
            sd_bus_send(bus, call, strcmp(argv[1], "reply") == 0 ? &cookie : NULL) < 0 ||
            sd_bus_flush(bus) < 0)
            return EXIT_FAILURE;
        sd_bus_message_unref(call);
        while (sd_bus_process(bus, NULL) > 0)
            continue;
    }
}
