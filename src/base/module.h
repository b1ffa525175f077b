/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/error.h"

/* The symbol NAME of the module "pebsprobe-MODULE.so", or NULL. */
void *module_symbol(const char *module, const char *name, struct error *error);

#define MODULE_FUNCTION(module, name, error) \
    ((__typeof__(name) *)module_symbol(module, #name, error))
