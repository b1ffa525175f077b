/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/export.h"

#include <ctype.h>

const char *const export_names[EXPORT_COUNT] = { "prometheus", "nfd", "nova" };

/* The hook starts no guest on a prediction, so none may be sent to a host because of one. */
static bool attracts_guests(const struct answer *answer)
{
    return answer->state == STATE_YES && answer->measured;
}

static void write_nfd(const struct verdict *verdict, struct buffer *out)
{
    buffer_puts(
        out, "# Written by pebsprobe: a label for each capability that KVM was found to give.\n");
    FOR_EACH_CAPABILITY(capability)
        if (attracts_guests(&verdict->capability[capability]))
            buffer_printf(out, "feature.node.kubernetes.io/pebsprobe-guest-%s=true\n",
                          capability_names[capability]);
}

static void write_nova(const struct verdict *verdict, struct buffer *out)
{
    bool any = false;

    buffer_puts(out,
                "# Written by pebsprobe: a trait for each capability that KVM was found to give.\n"
                "meta:\n  schema_version: '1.0'\n"
                "providers:\n  - identification:\n      uuid: '$COMPUTE_NODE'\n    traits:\n      "
                "additional:");
    FOR_EACH_CAPABILITY(capability) {
        if (!attracts_guests(&verdict->capability[capability]))
            continue;
        any = true;
        buffer_puts(out, "\n        - CUSTOM_GUEST_");
        for (const char *letter = capability_names[capability]; *letter; letter++)
            buffer_printf(out, "%c", *letter == '-' ? '_' : toupper((unsigned char)*letter));
    }
    buffer_puts(out, any ? "\n" : " []\n");
}

int export_write(enum export_format format, const struct facts *facts,
                 const struct verdict *verdict, const struct live_readings *live,
                 struct buffer *out)
{
    if (format == EXPORT_PROMETHEUS)
        metrics_write_host(facts, verdict, live, out);
    else if (format == EXPORT_NFD)
        write_nfd(verdict, out);
    else
        write_nova(verdict, out);
    return buffer_status(out);
}
