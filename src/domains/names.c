/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domains/names.h"

#include "base/text.h"

#define ROOM_FOR_THE_REST 32

int domains_name(virConnect *connection, domain_test *test, const void *data, char *out,
                 size_t size)
{
    AUTO_FREE virDomain **handles = NULL;
    AUTO_BUFFER names = { 0 };
    size_t more = 0;

    int total = connection_list_domains(connection, &handles);
    for (int i = 0; i < total; i++) {
        const char *name = virDomainGetName(handles[i]);

        if (test(handles[i], data)) {
            if (more || (names.size && names.size + strlen(name) + ROOM_FOR_THE_REST > size))
                more++;
            else
                buffer_printf(&names, "%s%s", names.size ? ", " : "", name);
        }
        virDomainFree(handles[i]);
    }
    if (more)
        buffer_printf(&names, " and %zu more", more);
    text_copy(out, size, buffer_text(&names));
    return total < 0 ? -EIO : buffer_status(&names);
}
