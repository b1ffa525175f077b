/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "capability/definition.h"

/* The rule for the host's own use of it. Returns whether the answer is measured. */
bool pebs_via_pt_examine_host(struct findings *findings, const struct traits *host);
