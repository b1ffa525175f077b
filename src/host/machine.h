/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Which machine types a QEMU has. They follow from its release, which is a fact. */

#include "host/emulator.h"
#include "model/reason.h"

#define QEMU_RELEASE(major, minor) (100U * (major) + (minor))

/* That of a package's VERSION, or 0 if it cannot be read. */
unsigned qemu_release(const char *version);

/* It is unknown for a vendor's own type. An empty MACHINE is the default one. */
enum state qemu_has_machine(const char *version, const char *machine);

/* Whether our QEMU is installed, and is known to lack MACHINE; or is not known to have it. */
bool emulator_lacks_machine(const struct emulator *emulator, const char *machine);
bool emulator_may_lack_machine(const struct emulator *emulator, const char *machine);

/* Adds the reason for a QEMU of VERSION that is not known to have MACHINE. */
void qemu_add_machine_reason(const char *version, const char *machine, struct reasons *reasons);
