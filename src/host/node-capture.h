/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * A capture that pebsprobed keeps current, for a container that cannot open /dev/kvm. It names the
 * boot that it is of, so a copy from another node or from before a reboot is never believed.
 */

#include "base/buffer.h"
#include "host/facts.h"
#include "model/reason.h"

#define NODE_CAPTURE_PATH "/run/pebsprobe/node.json"

/* The text changes every ten seconds. */
int node_capture_write(const struct facts *facts, struct buffer *out);

/* Fills FACTS as if they had been probed. Otherwise returns false, and adds why to OBSTACLES. */
bool node_capture_load(const char *path, struct facts *facts, struct reasons *obstacles);
