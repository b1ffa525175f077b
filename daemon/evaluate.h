/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * Evaluate() takes XML from anyone. Each call gets a confined child process, so that no input can
 * stall the daemon, swell it, or reach its privileges.
 */

#include <sys/types.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>

#include "state.h"

#define EVALUATIONS_MAX 16

struct evaluation {
    sd_bus_message *call; /* NULL while the slot is free */
    sd_event_source *child;
    uid_t caller;
    int result_fd;
};

/* A connection's name is never used again, so its user need be asked for only once. */
struct known_caller {
    char name[32];
    uid_t uid;
};

struct evaluations {
    struct evaluation slots[EVALUATIONS_MAX];
    struct known_caller callers[256]; /* as many as the bus allows one user */
    size_t next_caller;
};

/* Starts on CALL, which is answered later from the event loop. SIGCHLD must be blocked. */
int evaluation_start(struct evaluations *all, const struct daemon_state *state,
                     sd_bus_message *call, sd_bus_error *error);
void evaluation_clear(struct evaluation *evaluation);
