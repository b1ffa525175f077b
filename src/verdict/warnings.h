/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "verdict/verdict.h"

/* Fills in the warnings of a verdict whose capabilities are decided. */
void warnings_collect(const struct traits *host, struct verdict *verdict);
