/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The rules about locking a guest's memory. */

#include "policy/policy.h"
#include "verdict/verdict.h"

/* How much of the host's RAM the lock takes. */
uint64_t lock_size(const struct guest *guest);

/* With REQUIRED, the guest must have the lock already. */
void lock_find_conflicts(const struct guest *guest, const struct verdict *host, bool required,
                         struct reasons *conflicts);
void lock_check_hard_limit(const struct guest *guest, struct reasons *conflicts);
void lock_check_policy_limit(const struct guest *guest, const struct settings *settings,
                             struct reasons *conflicts);
