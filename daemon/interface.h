/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* org.pebsprobe.Probe1; docs/man/org.pebsprobe.Probe1.rst describes it. */

#include "evaluate.h"
#include "exports.h"

struct daemon {
    sd_bus *bus;
    struct daemon_state state;
    struct exports exports;
    struct evaluations evaluations;
};

int interface_publish(struct daemon *daemon);

/* Brings the state and the exports up to date, and signals the properties that have changed. */
int interface_refresh(struct daemon *daemon, bool force);
