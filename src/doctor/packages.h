/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The host's own package manager, for the commands that `doctor` prescribes. */

#include <stddef.h>

struct package_manager {
    const char *family; /* as in os-release(5) */
    const char *install, *reinstall;
    const char *kernel_headers; /* the package's name up to the kernel's release, or NULL */
    const char *kernel_source;  /* the same up to its series, or NULL if no package will do */
};

const struct package_manager *package_manager_find(const char *os_ids);

/* The command that builds our modules for the kernel RELEASE. */
void packages_prescribe_modules(const struct package_manager *packages, const char *release,
                                char *out, size_t size);
