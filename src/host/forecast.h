/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A host's facts as they would be after a change to its software. */

#include "host/facts.h"

void facts_without_modules(struct facts *facts);
void facts_without_our_qemu(struct facts *facts);

/* After a boot of the kernel RELEASE, which has only its stock modules. */
void facts_with_stock_kernel(struct facts *facts, const char *release);
