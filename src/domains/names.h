/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Names of domains, for a message: as many as fit, and how many more there are. */

#include <stddef.h>

struct name_list {
    char *text; /* all zeros at first */
    size_t size;
    size_t named, more; /* the length of the names in it, and how many did not fit */
};

void name_list_add(struct name_list *list, const char *name);
