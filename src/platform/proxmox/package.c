/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/proxmox/package.h"

#include <ctype.h>

#include "base/process.h"
#include "base/text.h"

#define TIMEOUT_SECONDS 30

/* strverscmp() takes 10.0.2-4~rc1 for later than 10.0.2-4, and dpkg for earlier. */
static bool is_at_least(const char *version, const char *least)
{
    return strverscmp(version, least) >= 0 && *(text_after(version, least) ?: "") != '~';
}

/* "savevm-async: reuse migration blocker check", commits a2ee4f4 and c8dd2db of pve-qemu. */
static bool heeds_blockers(const char *version)
{
    return isdigit((unsigned char)*version) &&
           is_at_least(version, text_after(version, "9.") ? "9.2.0-7" : "10.0.2-4");
}

void proxmox_probe_package(struct guest *guest)
{
    static const char *const query[] = { "/usr/bin/dpkg-query", "--show", "--showformat=${Version}",
                                         "pve-qemu-kvm", NULL };
    static const char *const environment[] = { NULL };
    CLEANUP(process_result_clear) struct process_result result = { 0 };

    bool answered = process_run(query, environment, "", 0, TIMEOUT_SECONDS, &result) == 0 &&
                    process_exit_code(&result) == 0;
    const char *version = answered ? buffer_text(&result.output) : "";

    guest->saves_past_blockers = !heeds_blockers(version);
    text_format(guest->qemu_package, sizeof(guest->qemu_package), "pve-qemu-kvm %s",
                *version ? version : "is not known to dpkg");
}
