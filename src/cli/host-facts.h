/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "cli/cli.h"
#include "host/load.h"

/* Reads <cpudata> through the XML module. */
cpudata_parser cli_parse_cpudata;

/* Asks pebsprobed if KVM is out of reach. */
void cli_probe_host(struct facts *facts);

/* The facts of --from and --kernel, or of this host. */
int cli_load_facts(const struct invocation *call, struct facts *facts, struct error *error);
int cli_load_verdict(const struct invocation *call, struct verdict *verdict, struct error *error);

/* Why pebsprobed does not answer, or an empty text. */
const char *cli_find_bus_error(struct error *error);
