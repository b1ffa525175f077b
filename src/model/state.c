/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/state.h"

const char *const state_names[STATE_COUNT] = { "unknown", "no", "yes" };
