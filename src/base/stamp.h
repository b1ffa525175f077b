/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A stamp is a hash that changes when any of the things stamped does. */

#include <stddef.h>
#include <stdint.h>

#define STAMP_START 0xcbf29ce484222325ULL

uint64_t stamp_bytes(uint64_t stamp, const void *data, size_t size);

/* Stamps the file's identity and last change, or its absence, without opening it. */
uint64_t stamp_file(uint64_t stamp, const char *path);
