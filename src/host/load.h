/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Facts from a file in any format that --from accepts. */

#include "base/buffer.h"
#include "base/error.h"
#include "host/facts.h"

/* Reads libvirt's <cpudata>. The caller supplies it, so that only who needs libxml2 loads it. */
typedef int cpudata_parser(const char *name, const struct buffer *input, struct facts *facts,
                           struct error *error);

/* KERNEL is the release to predict for, or NULL. Only a dump takes one. */
int facts_parse(const char *name, const struct buffer *input, const char *kernel,
                cpudata_parser *parse_cpudata, struct facts *facts, struct error *error);
int facts_load(const char *path, const char *kernel, cpudata_parser *parse_cpudata,
               struct facts *facts, struct error *error);
