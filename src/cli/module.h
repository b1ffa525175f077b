/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * `host` and `check` take about a millisecond, and loading libxml2 alone would triple that. So all
 * that needs more than libc and json-c lives in modules, which are loaded on demand.
 */

#include "base/module.h"
#include "cli/cli.h"
#include "host/load.h"

/* What pebsprobe-xml.so exports. */
EXPORT command_function module_translate, module_qemu, module_proxmox, module_kubevirt,
    module_fleet;
EXPORT cpudata_parser module_parse_cpudata;
EXPORT int module_write_report(const struct verdict *verdict, struct buffer *out);

/* What pebsprobe-libvirt.so exports. */
EXPORT command_function module_domains, module_doctor, module_setup;
EXPORT void module_write_metrics(const struct invocation *call, const struct facts *facts,
                                 struct buffer *out);

/* What pebsprobe-bus.so exports: this host's facts as pebsprobed has them. */
EXPORT int module_ask_daemon(struct facts *facts, struct error *error);
