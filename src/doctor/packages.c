/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "doctor/packages.h"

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

void packages_prescribe_modules(const struct package_manager *packages, const char *release,
                                char *out, size_t size)
{
    const char *minor = strchrnul(release, '.');
    int series = (int)(minor - release) + (*minor ? 1 + (int)strspn(minor + 1, "0123456789") : 0);

    if (packages->kernel_source)
        text_format(out, size, "%s pebsprobe-kvm-dkms %s%.*s %s%s && dkms autoinstall",
                    packages->install, packages->kernel_source, series, release,
                    packages->kernel_headers, release);
    else if (packages->kernel_headers)
        text_format(
            out, size,
            "%s pebsprobe-kvm-dkms %s%s && dkms autoinstall    # with this kernel's source as "
            "/usr/src/linux-source-%.*s.tar.xz",
            packages->install, packages->kernel_headers, release, series, release);
    else
        text_format(out, size,
                    "dkms autoinstall    # with pebsprobe-kvm-dkms, this kernel's headers, and its "
                    "source as /usr/src/linux-source-%.*s.tar.xz",
                    series, release);
}
