/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "domains/connection.h"

typedef bool domain_test(virDomain *handle, const void *data);

/* Lists the domains that pass TEST, for a message: as many as fit, and how many more there are. */
int domains_name(virConnect *connection, domain_test *test, const void *data, char *out,
                 size_t size);
