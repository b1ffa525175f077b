/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The series of Linux and of QEMU that our code fits, from the two files series.tsv. */

#include "host/kernel.h"

/* How far that series was tried, or NULL if it is none of them. */
const char *kernel_series_tried(struct kernel kernel);
const char *qemu_series_tried(const char *version);
