/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/json.h"
#include "verdict/verdict.h"

/* The version of every JSON output but the capture. */
#define REPORT_SCHEMA 1

int report_write_json(const struct verdict *verdict, struct buffer *out);

/* The parts that other documents share. */
void report_add_host(struct json_builder *json, json_object *parent, const struct verdict *verdict);
void report_add_reasons(struct json_builder *json, json_object *parent, const char *key,
                        const struct reasons *reasons);
void report_add_capability(struct json_builder *json, json_object *parent,
                           const struct verdict *verdict, enum capability capability);
