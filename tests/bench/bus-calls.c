/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bus-calls N: calls Ping and GetCapability N times each, in turns, and prints their mean
 * microseconds. */
#include <stdio.h>
#include <stdlib.h>
#include <systemd/sd-bus.h>
#include <time.h>

#include "daemon/bus-names.h"

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    double ping = 0, get = 0;
    sd_bus *bus;

    if (sd_bus_open_system(&bus) < 0)
        return EXIT_FAILURE;
    for (long i = 0; i < calls; i++) {
        double start = now();
        if (sd_bus_call_method(bus, BUS_NAME, BUS_PATH, "org.freedesktop.DBus.Peer", "Ping", NULL,
                               NULL, NULL) < 0)
            return EXIT_FAILURE;
        double middle = now();
        if (sd_bus_call_method(bus, BUS_NAME, BUS_PATH, BUS_INTERFACE, "GetCapability", NULL, NULL,
                               "s", "pebs") < 0)
            return EXIT_FAILURE;
        ping += middle - start;
        get += now() - middle;
    }
    printf("%f %f\n", get / (double)calls, ping / (double)calls);
    sd_bus_flush_close_unref(bus);
    return EXIT_SUCCESS;
}
