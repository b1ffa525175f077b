/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The running libvirtd or virtqemud, as /proc shows it. */

#include <sys/types.h>

#include "host/facts.h"

struct libvirt_daemon {
    pid_t pid; /* 0 if none runs, and then nothing else is set */
    const char *name;
    double started; /* seconds since 1970 */
    enum state has_shim;
    char label[128]; /* its AppArmor profile or SELinux context, or empty */
};

struct libvirt_daemon libvirt_daemon_find(void);
