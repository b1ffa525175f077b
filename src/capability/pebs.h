/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "capability/definition.h"

/* Whether KVM offers PEBS, which it may do where ANSWER says that it is not safe. */
enum state pebs_is_offered(const struct traits *host, const struct answer *answer);

/* For a guest with no records on stock KVM: whether it gets some on another counter, and counts at
 * all. */
trial_function try_other_counters, try_counting_loads;
