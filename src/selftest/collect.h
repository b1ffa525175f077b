/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "trial/observation.h"

/* Samples this process. It ends up pinned to one CPU. */
void trials_run(struct observations *observations);
