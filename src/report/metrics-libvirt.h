/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The metrics that take libvirt. */

#include "doctor/checks.h"
#include "domains/survey.h"

/* SURVEY is NULL if libvirt could not be asked. */
void metrics_write_domains(const struct survey *survey, struct buffer *out);
void metrics_write_checks(const struct check_results *results, struct buffer *out);
