/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/packages.h"

#include "base/file.h"
#include "base/text.h"

#define DNF "dnf install", "dnf reinstall", "kernel-devel-"

static const struct package_manager managers[] = {
    { "debian", "apt install", "apt install --reinstall", "linux-headers-", "linux-source-" },
    { "fedora", DNF },
    { "rhel", DNF },
    { "suse", "zypper install", "zypper install --force" },
};

static const struct package_manager no_manager = {
    .install = "meson install -C build    # in the source, which has",
    .reinstall = "meson install -C build    # in the source of",
};

static const struct package_manager *find_family(char *line)
{
    const char *key = strsep(&line, "=");

    if (!text_equal(key, "ID") && !text_equal(key, "ID_LIKE"))
        return NULL;
    for (const char *word; (word = strsep(&line, "\"'" TEXT_SPACE));)
        FOR_EACH(manager, managers)
            if (text_equal(word, manager->family))
                return manager;
    return NULL;
}

const struct package_manager *package_manager_find(void)
{
    const struct package_manager *found = NULL;
    AUTO_BUFFER text = { 0 };
    struct error error;

    if (file_read("/etc/os-release", &text, &error) < 0)
        file_read("/usr/lib/os-release", &text, &error);
    for (char *rest = text.data; rest && !found;)
        found = find_family(strsep(&rest, "\n"));
    return found ?: &no_manager;
}
