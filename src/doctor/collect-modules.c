/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What modprobe would do with KVM. libkmod reads its files and the kernel's command line. */
#include <libkmod.h>

#include "base/file.h"
#include "base/text.h"
#include "doctor/collect.h"
#include "vpmu/abi.h"

DEFINE_CLEANUP(kmod_release, struct kmod_ctx, kmod_unref)
DEFINE_CLEANUP(module_release, struct kmod_module, kmod_module_unref)

#define NAME(name, ...) #name,
static const char *const switches[] = { PEBSPROBE_SWITCHES(NAME) };

/* As the kernel's kstrtobool(). A name without a value is on. */
static bool is_on(const char *value)
{
    return !value || (*value && strchr("1yYtT", *value)) || strncasecmp(value, "on", 2) == 0;
}

/* The last setting of a parameter wins, and the kernel takes "-" for "_" in its name. */
static void read_options(const char *options, bool wanted[static ARRAY_SIZE(switches)])
{
    AUTO_FREE char *copy = strdup(options ?: "");

    for (char *rest = copy, *value; (value = strsep(&rest, TEXT_SPACE));) {
        char *name = strsep(&value, "=");

        for (char *dash = name; (dash = strchr(dash, '-'));)
            *dash = '_';

        int index = TEXT_LOOKUP(switches, name);
        if (index >= 0)
            wanted[index] = is_on(value ? value + strspn(value, "\"") : NULL);
    }
}

static bool is_on_now(const char *name)
{
    AUTO_BUFFER value = { 0 };
    struct error error;
    char path[64];

    text_format(path, sizeof(path), "/sys/module/kvm_intel/parameters/%s", name);
    return file_read(path, &value, &error) == 0 && is_on(buffer_text(&value));
}

static void append_word(char list[static SETUP_TEXT_SIZE], const char *word)
{
    size_t used = strlen(list);

    text_format(list + used, SETUP_TEXT_SIZE - used, "%s%s", used ? " " : "", word);
}

void setup_collect_modules(struct setup *setup)
{
    CLEANUP(kmod_release) struct kmod_ctx *kmod = kmod_new(NULL, NULL);
    CLEANUP(module_release) struct kmod_module *module = NULL;
    bool wanted[ARRAY_SIZE(switches)] = { 0 };

    setup->modules_packaged = state_of(file_any_matches("/usr/src/pebsprobe-kvm-*/dkms.conf"));
    if (!kmod || kmod_module_new_from_name(kmod, "kvm_intel", &module) < 0)
        return;
    kmod_set_log_priority(kmod, 0);

    const char *path = kmod_module_get_path(module);
    setup->modules_built = state_of(path && !strstr(path, "/kernel/"));

    read_options(kmod_module_get_options(module), wanted);
    for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
        if (wanted[i])
            append_word(setup->switches_wanted, switches[i]);
        if (wanted[i] && !is_on_now(switches[i]))
            append_word(setup->switches_missing, switches[i]);
    }
}
