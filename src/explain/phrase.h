/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* From the words that people really see, in perf, rr, QEMU, libvirt or dmesg, to the reasons. */

#include "model/reason.h"

/* These ignore case. The first adds those whose id is TEXT, or is in it within brackets. */
void phrase_find_ids(const char *text, struct reasons *reasons);

/* Adds those whose known phrase is in TEXT, the commonest first. */
void phrase_find_causes(const char *text, struct reasons *reasons);
