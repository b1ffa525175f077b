/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macro.h"
#include "config.h"

void *module_symbol(const char *module, const char *name, struct error *error)
{
    /* Relative to the program, so that a build tree and a moved installation both work. */
    static const char *const directories[] = { MODULE_DIR_FROM_BINDIR, "." };
    char program[PATH_MAX] = "", path[2 * PATH_MAX];

    char *slash =
        readlink("/proc/self/exe", program, sizeof(program) - 1) > 0 ? strrchr(program, '/') : NULL;
    if (slash)
        *slash = '\0';

    FOR_EACH(directory, directories) {
        snprintf(path, sizeof(path), "%s/%s/pebsprobe-%s.so", slash ? program : BINDIR, *directory,
                 module);
        if (access(path, F_OK) < 0)
            continue;

        void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
        void *symbol = handle ? dlsym(handle, name) : NULL;
        if (!symbol)
            error_format(error, "%s", dlerror());
        return symbol;
    }
    error_format(error, "pebsprobe-%s.so is missing; reinstall pebsprobe", module);
    return NULL;
}
