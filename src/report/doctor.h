/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "doctor/checks.h"

void doctor_write_text(const struct check_results *results, struct buffer *out);

/* It carries a capture, from which the same results follow. */
void doctor_write_json(const struct check_results *results, const struct facts *facts,
                       const struct setup *setup, struct buffer *out);
