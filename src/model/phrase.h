/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* From the words that people really see, in perf, rr, QEMU, libvirt or dmesg, to the reasons. */

#include "model/reason.h"

/* Adds those whose id or whose known phrase is in TEXT, the likeliest first. Case is ignored. */
void phrase_find_reasons(const char *text, struct reasons *reasons);
