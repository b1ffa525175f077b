/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "verdict/verdict.h"

/* Fills in the jobs of a verdict whose capabilities are decided. */
void jobs_decide(const struct traits *host, struct verdict *verdict);
