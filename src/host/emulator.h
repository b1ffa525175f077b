/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* pebsprobe's QEMU, as its package has described it. No binary is ever run to find out. */

#include "host/facts.h"

#define OUR_QEMU_NAME "qemu-system-x86_64-pebs"
#define OUR_QEMU_PATH "/usr/bin/" OUR_QEMU_NAME
#define OUR_QEMU_BUILD_COMMAND "pebsprobe-build-qemu"

struct emulator {
    enum state has_pebs; /* it is installed, with the CPU property */
    bool outdated;       /* the distribution's QEMU is newer */
    char version[64], stock_version[64];
};

struct emulator emulator_from_facts(const struct facts *facts);

/* Whether PATH is what libvirt picks by itself for x86-64 on some distribution. */
bool emulator_is_default(const char *path);
