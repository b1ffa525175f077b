/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/json.h"
#include "policy/decision.h"

/* Starts the document that tells of a decision for the guest NAME. */
struct json_builder decision_begin_json(const struct decision *decision, const char *name,
                                        const struct verdict *verdict);

/* Adds the keys "request" and "requests". */
void report_add_requests(struct json_builder *json, json_object *parent,
                         const struct requests *requests,
                         const enum outcome outcomes[static CAPABILITY_COUNT]);

/* That document with QEMU's command line, or with the line "args" of a Proxmox VM. */
void decision_write_command_json(const struct decision *decision, const char *name,
                                 const struct verdict *verdict, const char *const *argv,
                                 struct buffer *out);
void decision_write_args_json(const struct decision *decision, const char *name,
                              const struct verdict *verdict, const char *args, struct buffer *out);
