/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/buffer.h"
#include "platform/libvirt/domain.h"
#include "policy/policy.h"

/* On failure these leave POLICY marked as broken, with the file and line in its error. */
int policy_parse(const char *path, const struct buffer *input, struct policy *policy);

/* A NULL path means the system's policy, which need not exist. */
int policy_load(const char *path, struct policy *policy);

/* Whether DOMAIN may opt in by itself, or the policy at PATH is sound and asks for it by name. */
bool policy_may_concern(const char *path, const struct domain *domain);
