/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * open-events PRECISION: for each line "CONFIG CONFIG1" of hexadecimal numbers, runs that raw event
 * for a moment, and prints 1 if it opened and got a counter, or else 0.
 */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (char line[64], *rest; argc > 1 && fgets(line, sizeof(line), stdin);) {
        struct perf_event_attr attributes = {
            .size = sizeof(attributes),
            .type = PERF_TYPE_RAW,
            .config = strtoull(line, &rest, 16),
            .sample_period = 100000007,
            .precise_ip = strtoul(argv[1], NULL, 10) & 3,
            .pinned = 1,
            .exclude_guest = 1,
        };
        uint64_t count;

        attributes.config1 = strtoull(rest, NULL, 16);
        int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
        putchar(fd >= 0 && read(fd, &count, sizeof(count)) == sizeof(count) ? '1' : '0');
        close(fd);
    }
    return EXIT_SUCCESS;
}
