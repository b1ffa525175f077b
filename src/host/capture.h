/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Facts as JSON; docs/formats.md has the format. */

#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "host/facts.h"

/* Fills the object ROOT. */
void capture_add(struct json_builder *json, json_object *root, const struct facts *facts);

int capture_write(const struct facts *facts, struct buffer *out);
int capture_parse(const char *name, const char *text, struct facts *facts, struct error *error);
