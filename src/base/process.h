/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Runs a program as a filter. Safe in a threaded daemon: no fork, no signals, no shared state. */

#include "base/buffer.h"

struct process_result {
    int status; /* as from waitpid() */
    struct buffer output, errors;
};

void process_result_clear(struct process_result *result);

/* The exit code, or -1 after a signal. */
int process_exit_code(const struct process_result *result);

/*
 * Runs ARGV[0], which is a path, with INPUT on its standard input. Fails with -ETIMEDOUT or -EFBIG
 * after killing a program that takes too long or prints too much. It is always reaped.
 */
int process_run(const char *const argv[], const char *const environment[], const char *input,
                size_t input_size, unsigned timeout_seconds, struct process_result *result);
