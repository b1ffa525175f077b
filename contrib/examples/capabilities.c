/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Lists what this host, or the one in a capture, can give its guests.
 *
 *   cc capabilities.c $(pkg-config --cflags --libs libpebsprobe)
 */
#include <pebsprobe.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct pebsprobe_host *host;
    char *error = NULL;

    if ((argc > 1 ? pebsprobe_host_load(argv[1], NULL, &host, &error)
                  : pebsprobe_host_probe(&host)) < 0) {
        fprintf(stderr, "%s\n", error ? error : "out of memory");
        free(error);
        return EXIT_FAILURE;
    }

    const char *name;
    for (size_t i = 0; (name = pebsprobe_capability_name(i)); i++) {
        const struct pebsprobe_reason *reason = pebsprobe_host_get_reason(host, name, 0);

        if (pebsprobe_host_get_state(host, name) == PEBSPROBE_YES)
            printf("%s: yes\n", name);
        else
            printf("%s: %s\n", name, pebsprobe_reason_get_message(reason));
    }
    pebsprobe_host_free(host);
    return EXIT_SUCCESS;
}
