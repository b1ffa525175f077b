/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* How much memory a QEMU that this process executes may lock. */

#include <stdint.h>

/* What lock_limit_raise() gives, or 0 for no limit. */
uint64_t lock_limit_highest(void);
void lock_limit_raise(void);
