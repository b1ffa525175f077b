/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "hook/triage.h"

#include <string.h>

#include "domain/namespace.h"

bool triage_has_record(const char *xml)
{
    return strstr(xml, "=\"" RECORD_NAMESPACE "\"") || strstr(xml, "='" RECORD_NAMESPACE "'");
}

/* PEBS takes migratable=off in some spelling. libvirt itself writes only migratable='on'. */
bool triage_might_get_pebs(const char *xml)
{
    static const char word[] = "migratable";

    for (const char *found = xml; (found = strstr(found, word)); found += strlen(word)) {
        bool in_record = found > xml && found[-1] == '-';

        if (!in_record && strncmp(found + strlen(word), "='on'", 5) != 0)
            return true;
    }
    return strstr(xml, "-readconfig") != NULL;
}
