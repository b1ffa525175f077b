/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/cli.h"

#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

int cli_fail(const char *format, ...)
{
    va_list arguments;
    char message[1024];

    va_start(arguments, format);
    text_vformat(message, sizeof(message), format, arguments);
    va_end(arguments);
    fprintf(stderr, "pebsprobe: %s\n", message);
    return EXIT_USAGE;
}

int cli_print(const struct buffer *output, int status)
{
    int r = output->failed ? -ENOMEM : file_write_all(STDOUT_FILENO, output->data, output->size);

    return r < 0 ? cli_fail("cannot write the output: %s", strerror(-r)) : status;
}

int cli_status(enum state state)
{
    return state == STATE_YES ? EXIT_YES : state == STATE_NO ? EXIT_NO : EXIT_UNKNOWN;
}
