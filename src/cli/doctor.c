/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether the libvirt integration is wired up. Every check only looks. */
#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/doctor.h"
#include "cli/host-facts.h"
#include "cli/module.h"
#include "config.h"
#include "hook/protocol.h"
#include "policy/context.h"
#include "report/host-json.h"

/* Where a distribution's libvirt looks, whatever our prefix is. */
#define HOOK_DIRECTORY "/etc/libvirt/hooks/qemu.d"
#define HOOK_LINK HOOK_DIRECTORY "/pebsprobe"

static void check_hook(const struct doctor_context *context, struct check_result *result)
{
    struct stat linked, ours;

    if (access(HOOK_PATH, X_OK) < 0 || stat(HOOK_PATH, &ours) < 0) {
        SET_RESULT(result, STATE_NO, HOOK_PATH ": %s.", strerror(errno));
        SET_FIX(result, "%s pebsprobe", context->packages->reinstall);
    } else if (stat(HOOK_LINK, &linked) < 0 && errno == EACCES) {
        SET_RESULT(result, STATE_UNKNOWN, HOOK_LINK " cannot be read.");
        SET_FIX(result, "sudo pebsprobe doctor");
    } else if (stat(HOOK_LINK, &linked) < 0 || linked.st_ino != ours.st_ino ||
               linked.st_dev != ours.st_dev) {
        SET_RESULT(result, STATE_NO,
                   HOOK_LINK " is not a link to the hook, so starts are not checked.");
        SET_FIX(result,
                "mkdir -p " HOOK_DIRECTORY " && ln -sf " HOOK_PATH " " HOOK_LINK
                " && systemctl restart %s",
                context->daemon.name);
    } else {
        SET_RESULT(result, STATE_YES, "The hook is installed.");
    }
}

static void check_worker(const struct doctor_context *context, struct check_result *result)
{
    CLEANUP(worker_reply_clear) struct worker_reply reply = { 0 };

    worker_call("-", "define", "<domain/>", &reply);
    if (reply.answer == WORKER_ACCEPTS) {
        SET_RESULT(result, STATE_YES, "The worker answers.");
    } else {
        SET_RESULT(result, STATE_NO, "%s.", reply.message + strlen(WORKER_PREFIX));
        SET_FIX(result, "%s pebsprobe", context->packages->reinstall);
    }
}

static void check_libvirt(const struct doctor_context *context, struct check_result *result)
{
    if (!*context->connection.message) {
        SET_RESULT(result, STATE_YES, "libvirt answers.");
    } else {
        SET_RESULT(result, STATE_NO, "%s.", context->connection.message);
        SET_FIX(result, "systemctl start %s", context->daemon.name);
    }
}

static bool needs_daemon(const struct doctor_context *context, struct check_result *result)
{
    if (context->daemon.pid)
        return true;
    SET_RESULT(result, STATE_UNKNOWN, "No running libvirtd or virtqemud is to be seen.");
    SET_FIX(result, "systemctl start %s && sudo pebsprobe doctor", context->daemon.name);
    return false;
}

/* libvirt looks for hooks when it starts and on SIGHUP, and does not tell what it found. */
static void check_hook_seen(const struct doctor_context *context, struct check_result *result)
{
    struct stat link;

    if (!needs_daemon(context, result))
        return;
    if (lstat(HOOK_LINK, &link) == 0 &&
        (double)link.st_ctim.tv_sec + (double)link.st_ctim.tv_nsec / 1e9 <=
            context->daemon.started) {
        SET_RESULT(result, STATE_YES, "The hook was there when %s started.", context->daemon.name);
    } else {
        SET_RESULT(
            result, STATE_UNKNOWN,
            "%s started before the hook was there, and sees it only if it was reloaded since.",
            context->daemon.name);
        SET_FIX(result, "systemctl restart %s", context->daemon.name);
    }
}

static void check_shim(const struct doctor_context *context, struct check_result *result)
{
    const struct libvirt_daemon *daemon = &context->daemon;

    if (!needs_daemon(context, result))
        return;
    if (daemon->has_shim == STATE_YES) {
        SET_RESULT(result, STATE_YES, "The define shim is mapped in %s.", daemon->name);
    } else if (daemon->has_shim == STATE_UNKNOWN) {
        SET_RESULT(result, STATE_UNKNOWN, "Only root can see what %s has mapped.", daemon->name);
        SET_FIX(result, "sudo pebsprobe doctor");
    } else {
        SET_RESULT(
            result, STATE_NO,
            "The define shim is not mapped in %s, so XML must go through 'pebsprobe translate'.",
            daemon->name);
        if (access(SHIM_PATH, F_OK) < 0)
            SET_FIX(result, "%s pebsprobe-define-shim", context->packages->install);
        else
            SET_FIX(result, "systemctl daemon-reload && systemctl restart %s", daemon->name);
    }
}

static void check_policy(const struct doctor_context *context, struct check_result *result)
{
    CLEANUP(context_clear) struct context loaded = { 0 };
    const struct policy *policy = &loaded.policy;
    struct error error;

    context_load(&(struct context_options){ CONTEXT_DEFINE, .live = &context->facts }, &loaded,
                 &error);
    if (policy->broken) {
        bool denied = policy->broken == -EACCES;

        SET_RESULT(result, denied ? STATE_UNKNOWN : STATE_NO, "%s.", policy->error.message);
        SET_FIX(result, "%s", denied ? "sudo pebsprobe doctor" : "sudoedit " POLICY_PATH);
    } else if (loaded.dry_run) {
        SET_RESULT(result, STATE_YES,
                   "The policy is valid, and makes every define a dry run on %s.", loaded.dry_run);
    } else {
        SET_RESULT(result, STATE_YES, "%s",
                   policy->rule_count ? "The policy is valid." : "The default policy is in force.");
    }
}

static void check_bus(const struct doctor_context *context, struct check_result *result)
{
    struct facts facts;
    struct error error;
    __typeof__(module_ask_daemon) *ask = MODULE_FUNCTION("bus", module_ask_daemon, &error);

    if (ask && ask(&facts, &error) == 0) {
        SET_RESULT(result, STATE_YES, "pebsprobed answers on the system bus.");
    } else {
        SET_RESULT(result, STATE_NO, "pebsprobed does not answer: %s.", error.message);
        if (access(DAEMON_PATH, F_OK) < 0)
            SET_FIX(result, "%s pebsprobe-daemon", context->packages->install);
        else
            SET_FIX(result, "systemctl reload dbus && systemctl restart pebsprobed");
    }
}

static bool file_contains(const char *path, const char *text)
{
    AUTO_BUFFER contents = { 0 };
    struct error error;

    return file_read(path, &contents, &error) == 0 && strstr(contents.data, text);
}

/* The profile that libvirt ships executes what is in /usr/sbin, and reads anything. */
static void check_apparmor(const struct doctor_context *context, struct check_result *result)
{
    const char *name = context->daemon.name;
    char local[PATH_MAX];

    text_format(local, sizeof(local), "/etc/apparmor.d/local/usr.sbin.%s", name);
    if (!file_contains("/sys/module/apparmor/parameters/enabled", "Y")) {
        SET_RESULT(result, STATE_YES, "AppArmor is off.");
    } else if (!needs_daemon(context, result)) {
        return;
    } else if (!strstr(context->daemon.label, "(enforce)")) {
        SET_RESULT(result, STATE_YES, "AppArmor does not confine %s.", name);
    } else if (text_equal(SBINDIR, "/usr/sbin") || file_contains(local, SBINDIR "/pebsprobe-")) {
        SET_RESULT(result, STATE_YES,
                   "AppArmor confines %s, and its profile executes from " SBINDIR ".", name);
    } else {
        SET_RESULT(
            result, STATE_NO,
            "AppArmor keeps %s from executing the hook. Restarting it would kill running guests.",
            name);
        SET_FIX(result,
                "echo '" SBINDIR
                "/pebsprobe-* PUx,' >> %s && apparmor_parser -r /etc/apparmor.d/usr.sbin.%s",
                local, name);
    }
}

static void check_selinux(const struct doctor_context *context, struct check_result *result)
{
    if (!file_contains("/sys/fs/selinux/enforce", "1")) {
        SET_RESULT(result, STATE_YES, "SELinux is not enforcing.");
    } else if (any_file_matches("/{var/lib,etc}/selinux/*/active/modules/*/pebsprobe")) {
        SET_RESULT(result, STATE_YES, "SELinux is enforcing, and has pebsprobe's module.");
    } else if (geteuid() != 0) {
        SET_RESULT(result, STATE_UNKNOWN,
                   "SELinux is enforcing, and only root can see its modules.");
        SET_FIX(result, "sudo pebsprobe doctor");
    } else {
        SET_RESULT(result, STATE_NO,
                   "SELinux is enforcing without pebsprobe's module. If it keeps %s from executing "
                   "the hook, a restart of that would kill running guests.",
                   context->daemon.name);
        SET_FIX(result, "semodule -X 200 -i " SELINUX_MODULE_PATH);
    }
}

static const struct check {
    const char *id;
    doctor_check *run;
} checks[] = {
    { "libvirt", check_libvirt },
    { "hook", check_hook },
    { "hook-seen", check_hook_seen },
    { "worker", check_worker },
    { "shim", check_shim },
    { "policy", check_policy },
    { "bus", check_bus },
    { "apparmor", check_apparmor },
    { "selinux", check_selinux },
    { "qemu", check_qemu },
    { "watchdog", check_watchdog },
    { "modules", check_modules },
    { "shutdown", check_shutdown },
};

static const char *const result_names[STATE_COUNT] = {
    [STATE_YES] = "ok", [STATE_NO] = "failed", [STATE_UNKNOWN] = "unknown"
};

static void write_text(const struct check_result *results, struct buffer *out)
{
    for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
        buffer_printf(out, "%s%-8s%s%-11s", cli_colour(results[i].state),
                      result_names[results[i].state], cli_plain(), checks[i].id);
        cli_wrap(out, 19, 19, results[i].message);
        if (*results[i].fix)
            buffer_printf(out, "%19sRun: %s\n", "", results[i].fix);
    }
}

static void write_json(const struct check_result *results, struct buffer *out)
{
    struct json_builder json = json_begin(REPORT_SCHEMA);
    json_object *list = json_add_array(&json, json.root, "checks");

    for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
        json_object *item = json_add_object(&json, list, NULL);

        json_add_string(&json, item, "id", checks[i].id);
        json_add_string(&json, item, "result", result_names[results[i].state]);
        json_add_string(&json, item, "message", results[i].message);
        json_add_string(&json, item, "fix", *results[i].fix ? results[i].fix : NULL);
    }
    json_finish(&json, out);
}

int module_doctor(const struct invocation *call)
{
    struct check_result results[ARRAY_SIZE(checks)] = { 0 };
    struct invocation system = { .option[OPTION_CONNECT] = "qemu:///system" };
    struct doctor_context context = { 0 };
    enum state overall = STATE_YES;
    AUTO_BUFFER out = { 0 };

    /* This also wakes a socket-activated daemon, and keeps it up while we look at it. */
    context.libvirt = connection_open(&system, false, &context.connection);
    context.daemon = libvirt_daemon_find();
    context.packages = package_manager_find();
    cli_probe_host(&context.facts);
    verdict_decide(&context.facts, &context.verdict);

    for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
        checks[i].run(&context, &results[i]);
        overall = state_and(overall, results[i].state);
    }
    connection_release(&context.libvirt);

    (call->option[OPTION_JSON] ? write_json : write_text)(results, &out);
    return cli_print(&out, cli_status(overall));
}
