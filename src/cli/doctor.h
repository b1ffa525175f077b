/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the checks of `pebsprobe doctor` share. */

#include "base/text.h"
#include "cli/connection.h"
#include "cli/libvirt-daemon.h"
#include "cli/packages.h"

struct check_result {
    enum state state;
    char message[1024], fix[1024];
};

struct doctor_context {
    struct libvirt_daemon daemon;
    const struct package_manager *packages;
    virConnect *libvirt;
    struct error connection; /* why that is NULL, or empty */
    struct facts facts;
    struct verdict verdict;
};

#define SET_RESULT(result, outcome, ...) \
    ((result)->state = (outcome),        \
     text_format((result)->message, sizeof((result)->message), __VA_ARGS__))
#define SET_FIX(result, ...) text_format((result)->fix, sizeof((result)->fix), __VA_ARGS__)

typedef void doctor_check(const struct doctor_context *context, struct check_result *result);

/* doctor-host.c */
bool any_file_matches(const char *wildcard);
doctor_check check_qemu, check_watchdog, check_modules, check_shutdown;
