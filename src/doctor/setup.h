/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* How pebsprobe, libvirt and the modules are set up on a host. Nothing here is interpreted. */

#include "base/error.h"
#include "base/json.h"
#include "host/facts.h"

#define SETUP_TEXT_SIZE 512

/* Where a distribution's libvirt looks, whatever our prefix is. */
#define HOOK_DIRECTORY "/etc/libvirt/hooks/qemu.d"
#define HOOK_LINK HOOK_DIRECTORY "/pebsprobe"

#define MODULES_FOLDER "/usr/lib/pebsprobe-kvm"
#define MODPROBE_FILE "/etc/modprobe.d/00-pebsprobe.conf"
#define SETUP_STATE "/var/lib/pebsprobe-setup"

/* A text is empty where there is no error, or nothing to name. */
#define SETUP_FACTS(STATE, TEXT)                                                                  \
    TEXT(os_ids) /* ID and ID_LIKE of os-release(5) */                                            \
    TEXT(libvirt_error)                                                                           \
    TEXT(daemon_name) /* the one that runs, or else would be started */                           \
    STATE(daemon_runs)                                                                            \
    TEXT(daemon_label) /* its AppArmor profile or SELinux context */                              \
    TEXT(hook_error)   /* of the program */                                                       \
    STATE(hook_linked)                                                                            \
    STATE(hook_older) /* the link is older than the daemon */                                     \
    TEXT(worker_error)                                                                            \
    STATE(shim_installed)                                                                         \
    STATE(shim_mapped)                                                                            \
    STATE(policy_valid) /* unknown if this user may not read it */                                \
    TEXT(policy_error)                                                                            \
    STATE(policy_has_rules)                                                                       \
    TEXT(policy_dry_run)                                                                          \
    STATE(bus_installed)                                                                          \
    TEXT(bus_error)                                                                               \
    STATE(apparmor_on)                                                                            \
    STATE(apparmor_runs_hook) /* the daemon's profile would let it */                             \
    STATE(selinux_enforces)                                                                       \
    STATE(selinux_has_module)                                                                     \
    TEXT(switches_wanted)  /* those of our modules that modprobe turns on, with spaces */         \
    TEXT(switches_missing) /* of those, the ones that are off in the loaded modules */            \
    STATE(modules_present) /* for any kernel; or their builder, or their options */               \
    STATE(modules_loaded)                                                                         \
    STATE(                                                                                        \
        modules_current) /* the loaded ones are those that are installed, with today's options */ \
    STATE(pmu_busy)      /* the mediated PMU refuses every guest */                               \
    TEXT(perf_users)     /* looked for only then */                                               \
    STATE(kvm_in_use)                                                                             \
    TEXT(our_options)    /* those that setup has given kvm_intel */                               \
    TEXT(foreign_loader) /* another's install command for KVM in modprobe.d */                    \
    TEXT(running_kernel) /* empty if it is not installed, as in a chroot */                       \
    TEXT(next_kernel)                                                                             \
    STATE(running_has_modules)                                                                    \
    STATE(next_has_modules)                                                                       \
    STATE(key_enrolled) /* that of the modules; looked for only if they must be signed */         \
    STATE(key_pending)                                                                            \
    STATE(key_requested)    /* by setup, at any time */                                           \
    TEXT(refused_next_boot) /* the guests that would not start without our modules */             \
    STATE(uses_apt)         /* pebsprobe is one of its packages */                                \
    STATE(libvirt_installed)                                                                      \
    TEXT(stock_qemu) /* the version of its source package */                                      \
    STATE(qemu_builder_installed)                                                                 \
    STATE(has_run) /* setup has something to undo */                                              \
    STATE(apt_interrupted)                                                                        \
    STATE(hook_by_setup)                                                                          \
    STATE(shutdown_saves)   /* libvirt-guests saves the guests at the host's shutdown */          \
    TEXT(shutdown_file)     /* where that is set */                                               \
    TEXT(unsaveable_guests) /* the first few that have PEBS or LBR */

struct setup {
#define STATE(name) enum state name;
#define TEXT(name) char name[SETUP_TEXT_SIZE];
    SETUP_FACTS(STATE, TEXT)
#undef STATE
#undef TEXT
};

/* Whether AppArmor or SELinux may keep libvirt from executing the hook. */
bool setup_confines_hook(const struct setup *setup);

/* Whether our modules are in use or set up, and the next boot will be without them. */
bool setup_loses_modules_at_boot(const struct facts *facts, const struct setup *setup);

/* Adds the key "setup" to a capture. */
void setup_add(struct json_builder *json, json_object *capture, const struct setup *setup);

/* INPUT is the output of `pebsprobe doctor --json`. */
int setup_parse(const char *name, const struct buffer *input, struct setup *setup,
                struct error *error);
