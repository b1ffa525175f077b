/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The host's own package manager, for the commands that `doctor` prescribes. */

struct package_manager {
    const char *family; /* as in os-release(5) */
    const char *install, *reinstall;
};

const struct package_manager *package_manager_find(const char *os_ids);
