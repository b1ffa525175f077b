/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of `host` and its like that need libxml2. */
#include "cli/module.h"
#include "host/cpudata.h"
#include "report/host-xml.h"

int module_parse_cpudata(const char *name, const struct buffer *input, struct facts *facts,
                         struct error *error)
{
    return cpudata_parse(name, input, facts, error);
}

int module_write_report(const struct verdict *verdict, struct buffer *out)
{
    return report_write_xml(verdict, out);
}
