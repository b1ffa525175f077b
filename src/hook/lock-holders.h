/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * The guests that hold locked memory, for the policy's lock-limit. A hook must not call libvirt, so
 * they are read from its status files. A guest that is starting has none yet, and leaves a claim.
 */

#include "base/buffer.h"
#include "policy/context.h"

/* Appends the XML of each but NAME to HOLDERS. With a CLAIM, NAME is one of them from now on. */
int lock_holders_collect(const char *name, const struct buffer *claim, struct buffer *holders);

/* This parses them, and needs no privilege. */
void lock_holders_count(const struct buffer *holders, struct context *context);
