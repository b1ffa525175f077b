/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "doctor/collect.h"

#include "host/perf-users.h"
#include "host/probe.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "config.h"
#include "domains/daemon.h"
#include "platform/libvirt/protocol.h"
#include "policy/context.h"

#define SET_TEXT(field, ...) text_format(field, SETUP_TEXT_SIZE, __VA_ARGS__)

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool file_contains(const char *path, const char *text)
{
    AUTO_BUFFER contents = { 0 };
    struct error error;

    return file_read(path, &contents, &error) == 0 && strstr(buffer_text(&contents), text);
}

static bool unit_is_enabled(const char *unit)
{
    CLEANUP(process_result_clear) struct process_result result = { 0 };

    return process_run((const char *[]){ "/bin/systemctl", "is-enabled", unit, NULL },
                       (const char *[]){ NULL }, "", 0, 10, &result) == 0 &&
           text_after(buffer_text(&result.output), "enabled");
}

static void collect_os(struct setup *setup)
{
    const char *path = exists("/etc/os-release") ? "/etc/os-release" : "/usr/lib/os-release";
    char id[128] = "", like[128] = "";

    file_read_variable(path, "ID", id, sizeof(id));
    file_read_variable(path, "ID_LIKE", like, sizeof(like));
    SET_TEXT(setup->os_ids, "%s%s%s", id, *like ? " " : "", like);
}

/* Both may be installed, and then systemd has the socket of only one. */
static const char *name_of_stopped_daemon(void)
{
    bool is_alone = exists("/usr/sbin/virtqemud") && !exists("/usr/sbin/libvirtd");

    return is_alone || unit_is_enabled("virtqemud.socket") ? "virtqemud" : "libvirtd";
}

static void collect_daemon(struct setup *setup)
{
    const struct libvirt_daemon daemon = libvirt_daemon_find();
    struct stat link;

    SET_TEXT(setup->daemon_name, "%s", daemon.pid ? daemon.name : name_of_stopped_daemon());
    SET_TEXT(setup->daemon_label, "%s", daemon.label);
    setup->daemon_runs = state_of(daemon.pid);
    setup->shim_mapped = daemon.has_shim;
    setup->shim_installed = state_of(exists(SHIM_PATH));
    setup->hook_older = state_of(lstat(HOOK_LINK, &link) == 0 &&
                                 (double)link.st_ctim.tv_sec + (double)link.st_ctim.tv_nsec / 1e9 <=
                                     daemon.started);
}

static void collect_hook(struct setup *setup)
{
    CLEANUP(worker_reply_clear) struct worker_reply reply = { 0 };
    struct stat linked, ours;

    if (access(HOOK_PATH, X_OK) < 0 || stat(HOOK_PATH, &ours) < 0)
        SET_TEXT(setup->hook_error, HOOK_PATH ": %s", strerror(errno));
    else if (stat(HOOK_LINK, &linked) < 0)
        setup->hook_linked = errno == EACCES ? STATE_UNKNOWN : STATE_NO;
    else
        setup->hook_linked = state_of(linked.st_ino == ours.st_ino && linked.st_dev == ours.st_dev);

    worker_call("-", "define", "<domain/>", &reply);
    if (reply.answer != WORKER_ACCEPTS)
        SET_TEXT(setup->worker_error, "%s", reply.message + strlen(WORKER_PREFIX));
}

static void collect_policy(const struct facts *facts, struct setup *setup)
{
    CLEANUP(context_clear) struct context loaded = { 0 };
    const struct policy *policy = &loaded.policy;
    struct error error;

    context_load(&(struct context_options){ CONTEXT_DEFINE, .live = facts }, &loaded, &error);
    setup->policy_valid = policy->broken == -EACCES ? STATE_UNKNOWN : state_of(!policy->broken);
    setup->policy_has_rules = state_of(policy->rule_count);
    SET_TEXT(setup->policy_error, "%s", policy->error.message);
    SET_TEXT(setup->policy_dry_run, "%s", loaded.dry_run ?: "");
}

static void collect_confinement(struct setup *setup)
{
    char local[PATH_MAX];

    /* The profile that libvirt ships executes what is in /usr/sbin, and reads anything. */
    text_format(local, sizeof(local), "/etc/apparmor.d/local/usr.sbin.%s", setup->daemon_name);
    setup->apparmor_on = state_of(file_contains("/sys/module/apparmor/parameters/enabled", "Y"));
    setup->apparmor_runs_hook =
        state_of(text_equal(SBINDIR, "/usr/sbin") || file_contains(local, SBINDIR "/pebsprobe-") ||
                 !file_any_matches("/etc/apparmor.d/usr.sbin.{libvirtd,virtqemud}"));

    setup->selinux_enforces = state_of(file_contains("/sys/fs/selinux/enforce", "1"));
    if (file_any_matches("/{var/lib,etc}/selinux/*/active/modules/*/pebsprobe"))
        setup->selinux_has_module = STATE_YES;
    else if (geteuid() == 0)
        setup->selinux_has_module = STATE_NO;
}

/* The version of its source, or an empty text if the package is not installed. */
static void ask_dpkg(const char *package, char version[static SETUP_TEXT_SIZE])
{
    CLEANUP(process_result_clear) struct process_result result = { 0 };

    process_run((const char *[]){ "/usr/bin/dpkg-query", "-W", "-f",
                                  "${db:Status-Want} ${source:Version}", package, NULL },
                (const char *[]){ NULL }, "", 0, 30, &result);

    const char *text = buffer_text(&result.output);
    SET_TEXT(version, "%s", text_after(text, "install ") ?: text_after(text, "hold ") ?: "");
}

static void collect_packages(struct setup *setup)
{
    char own_version[SETUP_TEXT_SIZE];

    ask_dpkg("pebsprobe", own_version);
    ask_dpkg("qemu-system-x86", setup->stock_qemu);
    setup->uses_apt = state_of(*own_version);
    setup->libvirt_installed = state_of(file_any_matches("/usr/sbin/{libvirtd,virtqemud}"));
    setup->qemu_builder_installed = state_of(exists("/usr/sbin/pebsprobe-build-qemu"));
    setup->has_run = state_of(exists(SETUP_STATE));
    setup->apt_interrupted = state_of(exists(SETUP_STATE "/interrupted"));
    setup->hook_by_setup = state_of(exists(SETUP_STATE "/hook-linked"));
    setup->key_requested = state_of(exists(SETUP_STATE "/key-password"));
}

/* The script has the default, which only Debian has changed to "shutdown". */
static void collect_shutdown(struct setup *setup)
{
    static const char *const files[] = { "/etc/sysconfig/libvirt-guests",
                                         "/etc/default/libvirt-guests" };
    char action[128] = "";

    file_read_variable("/usr/libexec/libvirt-guests.sh", "ON_SHUTDOWN", action, sizeof(action));
    file_read_variable("/usr/lib/libvirt/libvirt-guests.sh", "ON_SHUTDOWN", action, sizeof(action));
    SET_TEXT(setup->shutdown_file, "%s", files[!exists("/etc/sysconfig")]);
    FOR_EACH(file, files)
        if (file_read_variable(*file, "ON_SHUTDOWN", action, sizeof(action)))
            SET_TEXT(setup->shutdown_file, "%s", *file);
    setup->shutdown_saves = state_of(*action && !text_after(action, "shutdown") &&
                                     unit_is_enabled("libvirt-guests.service"));
}

static void collect_pmu(const struct facts *facts, struct setup *setup)
{
    setup->pmu_busy = state_of(probe_pmu_is_busy(facts));
    if (setup->pmu_busy == STATE_YES) {
        const struct perf_users users = perf_users_find();

        perf_users_describe(&users, setup->perf_users);
    }
}

void setup_collect(const struct facts *facts, const char *bus_error, struct setup *setup)
{
    struct error error = { 0 };

    /* This also wakes a socket-activated daemon, and keeps it up while we look at it. */
    CLEANUP(connection_release)
    virConnect *libvirt = connection_open("qemu:///system", false, &error);

    memset(setup, 0, sizeof(*setup));
    SET_TEXT(setup->libvirt_error, "%s", error.message);
    SET_TEXT(setup->bus_error, "%s", bus_error);
    setup->bus_installed = state_of(exists(DAEMON_PATH));
    collect_os(setup);
    collect_daemon(setup);
    collect_hook(setup);
    collect_policy(facts, setup);
    collect_confinement(setup);
    collect_packages(setup);
    setup_collect_boot(setup);
    setup_collect_modules(facts, setup);
    collect_shutdown(setup);
    collect_pmu(facts, setup);
    if (libvirt)
        setup_collect_guests(libvirt, facts, setup);
}
