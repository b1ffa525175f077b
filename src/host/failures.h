/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * What `pebsprobe verify` has seen go wrong on a host. Its report stands for that host, and the
 * capture inside holds only what KVM promised.
 */

#include "base/error.h"
#include "base/json.h"
#include "host/facts.h"

/* Reads them from DOCUMENT, a report of verify. Any other document has none. */
int failures_read_report(const char *name, json_object *document, struct facts *facts,
                         struct error *error);

/* The member "failed" of a capture, which carries them on. */
int failures_read_capture(const char *name, json_object *capture, struct facts *facts,
                          struct error *error);
void failures_add(struct json_builder *json, json_object *capture, const struct facts *facts);
