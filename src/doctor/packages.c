/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "doctor/packages.h"

#include "base/text.h"

#define DNF "dnf install", "dnf reinstall"

static const struct package_manager managers[] = {
    { "debian", "apt install", "apt install --reinstall" },
    { "fedora", DNF },
    { "rhel", DNF },
    { "suse", "zypper install", "zypper install --force" },
};

static const struct package_manager no_manager = {
    .install = "meson install -C build    # in the source, which has",
    .reinstall = "meson install -C build    # in the source of",
};

const struct package_manager *package_manager_find(const char *os_ids)
{
    for (size_t size; *(os_ids += strspn(os_ids, " ")); os_ids += size) {
        size = strcspn(os_ids, " ");
        FOR_EACH(manager, managers)
            if (size == strlen(manager->family) && text_after(os_ids, manager->family))
                return manager;
    }
    return &no_manager;
}
