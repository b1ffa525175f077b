/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What every command shares: its options, its exit status and its way of reporting. */

#include "base/buffer.h"
#include "base/error.h"
#include "report/screen.h"
#include "verdict/verdict.h"

enum {
    EXIT_YES,
    EXIT_NO,
    EXIT_USAGE,
    EXIT_UNKNOWN
};

enum option_id {
    OPTION_JSON,
    OPTION_XML,
    OPTION_FROM,
    OPTION_KERNEL,
    OPTION_POLICY,
    OPTION_DIFF,
    OPTION_REVERSE,
    OPTION_CONNECT,
    OPTION_FIX,
    OPTION_PRINT,
    OPTION_OUTPUT,
    OPTION_CSV,
    OPTION_DOMAIN,
    OPTION_REQUEST,
    OPTION_START,
    OPTION_VMI,
    OPTION_CAPTURE,
    OPTION_DRY_RUN,
    OPTION_YES,
    OPTION_UNDO,
    OPTION_PACKAGES,
    OPTION_BUILD_ONLY,
    OPTION_QEMU,
    OPTION_MEDIATED,
    OPTION_FOR,
    OPTION_ENABLE,
    OPTION_REFRESH,
    OPTION_REVERT,
    OPTION_DRAIN,
    OPTION_COUNT,
};

struct invocation {
    const char *option[OPTION_COUNT]; /* NULL if not given; "" for a given flag */
    char **arguments;
    size_t argument_count;
};

typedef int command_function(const struct invocation *call);

command_function command_host, command_check, command_explain, command_capture, command_selftest,
    command_verify, command_export;

/* Prints one line on stderr and returns EXIT_USAGE. */
int cli_fail(const char *format, ...) PRINTF(1);

/* Writes OUTPUT to stdout, and returns STATUS unless that fails. */
int cli_print(const struct buffer *output, int status);

int cli_status(enum state state);
