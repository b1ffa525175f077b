/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `pebsprobe selftest` on its own, linked statically, to copy into a guest. */
#include "cli/cli.h"

int main(int argc, char **argv)
{
    bool json = argc == 2 && strcmp(argv[1], "--json") == 0;

    if (argc > 1 && !json)
        return cli_fail("usage: pebsprobe-selftest [--json]");
    return command_selftest(&(struct invocation){ .option[OPTION_JSON] = json ? "" : NULL });
}
