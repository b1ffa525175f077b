/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What modprobe would do with KVM. libkmod reads its files and the kernel's command line. */
#include <libkmod.h>
#include <limits.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "config.h"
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

static void collect_loader(struct kmod_ctx *kmod, struct setup *setup)
{
    static const char *const names[] = { "kvm", "kvm_intel", "kvm_amd" };

    FOR_EACH(name, names) {
        CLEANUP(module_release) struct kmod_module *module = NULL;

        if (kmod_module_new_from_name(kmod, *name, &module) < 0)
            continue;

        const char *command = kmod_module_get_install_commands(module);
        if (command && !strstr(command, "/pebsprobe-load-kvm ") && !text_equal(*name, "kvm_amd"))
            text_copy(setup->foreign_loader, SETUP_TEXT_SIZE, command);
        /* Each guest holds the vendor's module. */
        if (!text_equal(*name, "kvm") && kmod_module_get_refcnt(module) > 0)
            setup->kvm_in_use = STATE_YES;
    }
}

static void collect_switches(struct kmod_ctx *kmod, struct setup *setup)
{
    CLEANUP(module_release) struct kmod_module *module = NULL;
    bool wanted[ARRAY_SIZE(switches)] = { 0 };

    if (kmod_module_new_from_name(kmod, "kvm_intel", &module) < 0)
        return;
    read_options(kmod_module_get_options(module), wanted);
    for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
        if (wanted[i])
            append_word(setup->switches_wanted, switches[i]);
        if (wanted[i] && !is_on_now(switches[i]))
            append_word(setup->switches_missing, switches[i]);
    }
}

static void collect_our_options(struct setup *setup)
{
    static const char start[] = "\noptions kvm_intel ";
    AUTO_BUFFER text = { 0 };
    struct error error;

    file_read(MODPROBE_FILE, &text, &error);

    char *line = text.data ? strstr(text.data, start) : NULL;
    if (line && strstr(text.data, LOADER_PATH))
        text_copy(setup->our_options, SETUP_TEXT_SIZE,
                  strsep(&(char *){ line + strlen(start) }, "\n"));
}

static enum state has_modules(const char *release)
{
    char path[PATH_MAX];

    text_format(path, sizeof(path), MODULES_FOLDER "/%s/kvm.ko", release);
    return state_of(access(path, F_OK) == 0);
}

static bool is_current(void)
{
    CLEANUP(process_result_clear) struct process_result result = { 0 };

    return process_run((const char *[]){ LOADER_PATH, "--is-current", NULL },
                       (const char *[]){ NULL }, "", 0, 30, &result) == 0 &&
           process_exit_code(&result) == 0;
}

/* Without mokutil nothing has been enrolled by us, and setup's step looks again. */
static void collect_key(struct setup *setup)
{
    CLEANUP(process_result_clear) struct process_result result = { 0 };
    bool is_next = setup->next_has_modules == STATE_YES;
    char path[PATH_MAX];

    text_format(path, sizeof(path), MODULES_FOLDER "/%s/key.der",
                is_next ? setup->next_kernel : setup->running_kernel);
    process_run((const char *[]){ "/usr/bin/mokutil", "--test-key", path, NULL },
                (const char *[]){ NULL }, "", 0, 30, &result);

    const char *answer = buffer_text(&result.output);
    setup->key_pending = state_of(strstr(answer, "in the enrollment request"));
    if (strstr(answer, " is already ") || strstr(answer, " is not enrolled"))
        setup->key_enrolled =
            state_of(strstr(answer, " is already ") && setup->key_pending == STATE_NO);
}

void setup_collect_modules(const struct facts *facts, struct setup *setup)
{
    CLEANUP(kmod_release) struct kmod_ctx *kmod = kmod_new(NULL, NULL);

    setup->kvm_in_use = STATE_NO;
    if (kmod) {
        kmod_set_log_priority(kmod, 0);
        collect_loader(kmod, setup);
        collect_switches(kmod, setup);
    }
    collect_our_options(setup);
    setup->modules_present =
        state_of(file_any_matches("{" MODULES_FOLDER "," MODPROBE_FILE
                                  ",/usr/sbin/pebsprobe-build-kvm,/var/cache/pebsprobe-kvm}"));
    setup->modules_loaded = state_of(access("/run/pebsprobe-kvm-loaded", F_OK) == 0);
    setup->modules_current = state_of(setup->modules_loaded == STATE_YES && is_current());
    setup->running_has_modules = has_modules(setup->running_kernel);
    setup->next_has_modules = has_modules(setup->next_kernel);
    if (facts_need_signed_modules(facts))
        collect_key(setup);
}
