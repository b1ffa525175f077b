/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "doctor/checks.h"

#include "base/text.h"
#include "config.h"
#include "doctor/packages.h"
#include "verdict/verdict.h"

#define RELOAD_KVM "modprobe -r kvm_intel kvm && modprobe kvm_intel    # with no guest running"
#define WATCHDOG_OFF "echo kernel.nmi_watchdog=0 >/etc/sysctl.d/pebsprobe.conf && sysctl --system"
#define SETUP "pebsprobe setup"
#define AS_ROOT "sudo pebsprobe doctor"

#define SET_RESULT(result, outcome, ...) \
    ((result)->state = (outcome),        \
     text_format((result)->message, sizeof((result)->message), __VA_ARGS__))
#define SET_FIX(result, ...) text_format((result)->fix, sizeof((result)->fix), __VA_ARGS__)

struct host {
    const struct facts *facts;
    const struct setup *setup;
    const struct package_manager *packages;
    struct verdict verdict;
};

static void check_libvirt(const struct host *host, struct check_result *result)
{
    if (!*host->setup->libvirt_error) {
        SET_RESULT(result, STATE_YES, "libvirt answers.");
    } else {
        SET_RESULT(result, STATE_NO, "%s.", host->setup->libvirt_error);
        SET_FIX(result, "systemctl start %s", host->setup->daemon_name);
    }
}

static void check_hook(const struct host *host, struct check_result *result)
{
    const struct setup *setup = host->setup;

    if (*setup->hook_error) {
        SET_RESULT(result, STATE_NO, "%s.", setup->hook_error);
        SET_FIX(result, "%s pebsprobe", host->packages->reinstall);
    } else if (setup->hook_linked == STATE_UNKNOWN) {
        SET_RESULT(result, STATE_UNKNOWN, HOOK_LINK " cannot be read.");
        SET_FIX(result, AS_ROOT);
    } else if (setup->hook_linked == STATE_NO) {
        SET_RESULT(result, STATE_NO,
                   HOOK_LINK " is not a link to the hook, so starts are not checked.");
        if (setup_confines_hook(setup))
            SET_FIX(result, SETUP);
        else
            SET_FIX(result,
                    "mkdir -p " HOOK_DIRECTORY " && ln -sf " HOOK_PATH " " HOOK_LINK
                    " && systemctl restart %s",
                    setup->daemon_name);
    } else {
        SET_RESULT(result, STATE_YES, "The hook is installed.");
    }
}

static bool needs_daemon(const struct setup *setup, struct check_result *result)
{
    if (setup->daemon_runs == STATE_YES)
        return true;
    SET_RESULT(result, STATE_UNKNOWN, "No running libvirtd or virtqemud is to be seen.");
    SET_FIX(result, "systemctl start %s && " AS_ROOT, setup->daemon_name);
    return false;
}

/* libvirt looks for hooks when it starts and on SIGHUP, and does not tell what it found. */
static void check_hook_seen(const struct host *host, struct check_result *result)
{
    const char *name = host->setup->daemon_name;

    if (!needs_daemon(host->setup, result))
        return;
    if (host->setup->hook_older == STATE_YES) {
        SET_RESULT(result, STATE_YES, "The hook was there when %s started.", name);
    } else {
        SET_RESULT(
            result, STATE_UNKNOWN,
            "%s started before the hook was there, and sees it only if it was reloaded since.",
            name);
        SET_FIX(result, "systemctl restart %s", name);
    }
}

static void check_worker(const struct host *host, struct check_result *result)
{
    if (!*host->setup->worker_error) {
        SET_RESULT(result, STATE_YES, "The worker answers.");
    } else {
        SET_RESULT(result, STATE_NO, "%s.", host->setup->worker_error);
        SET_FIX(result, "%s pebsprobe", host->packages->reinstall);
    }
}

static void check_shim(const struct host *host, struct check_result *result)
{
    const struct setup *setup = host->setup;
    const char *name = setup->daemon_name;

    if (!needs_daemon(setup, result))
        return;
    if (setup->shim_mapped == STATE_YES) {
        SET_RESULT(result, STATE_YES, "The define shim is mapped in %s.", name);
    } else if (setup->shim_mapped == STATE_UNKNOWN) {
        SET_RESULT(result, STATE_UNKNOWN, "Only root can see what %s has mapped.", name);
        SET_FIX(result, AS_ROOT);
    } else {
        SET_RESULT(
            result, STATE_NO,
            "The define shim is not mapped in %s, so XML must go through 'pebsprobe translate'.",
            name);
        if (setup->shim_installed == STATE_YES)
            SET_FIX(result, "systemctl daemon-reload && systemctl restart %s", name);
        else
            SET_FIX(result, "%s pebsprobe-define-shim", host->packages->install);
    }
}

static void check_policy(const struct host *host, struct check_result *result)
{
    const struct setup *setup = host->setup;

    if (setup->policy_valid != STATE_YES) {
        SET_RESULT(result, setup->policy_valid, "%s.", setup->policy_error);
        SET_FIX(result, "%s", setup->policy_valid == STATE_NO ? "sudoedit " POLICY_PATH : AS_ROOT);
    } else if (*setup->policy_dry_run) {
        SET_RESULT(result, STATE_YES,
                   "The policy is valid, and makes every define a dry run on %s.",
                   setup->policy_dry_run);
    } else {
        SET_RESULT(result, STATE_YES, "%s",
                   setup->policy_has_rules == STATE_YES ? "The policy is valid."
                                                        : "The default policy is in force.");
    }
}

static void check_bus(const struct host *host, struct check_result *result)
{
    if (!*host->setup->bus_error) {
        SET_RESULT(result, STATE_YES, "pebsprobed answers on the system bus.");
        return;
    }
    SET_RESULT(result, STATE_NO, "pebsprobed does not answer: %s.", host->setup->bus_error);
    if (host->setup->bus_installed == STATE_YES)
        SET_FIX(result, "systemctl reload dbus && systemctl restart pebsprobed");
    else
        SET_FIX(result, "%s pebsprobe-daemon", host->packages->install);
}

static void check_apparmor(const struct host *host, struct check_result *result)
{
    const struct setup *setup = host->setup;
    const char *name = setup->daemon_name;

    if (setup->apparmor_on != STATE_YES) {
        SET_RESULT(result, STATE_YES, "AppArmor is off.");
    } else if (!needs_daemon(setup, result)) {
        return;
    } else if (!strstr(setup->daemon_label, "(enforce)")) {
        SET_RESULT(result, STATE_YES, "AppArmor does not confine %s.", name);
    } else if (setup->apparmor_runs_hook == STATE_YES) {
        SET_RESULT(result, STATE_YES,
                   "AppArmor confines %s, and its profile executes from " SBINDIR ".", name);
    } else {
        SET_RESULT(
            result, STATE_NO,
            "AppArmor keeps %s from executing the hook. Restarting it would kill running guests.",
            name);
        SET_FIX(result,
                "echo '" SBINDIR "/pebsprobe-* PUx,' >> /etc/apparmor.d/local/usr.sbin.%s && "
                "apparmor_parser -r /etc/apparmor.d/usr.sbin.%s",
                name, name);
    }
}

static void check_selinux(const struct host *host, struct check_result *result)
{
    const struct setup *setup = host->setup;

    if (setup->selinux_enforces != STATE_YES) {
        SET_RESULT(result, STATE_YES, "SELinux is not enforcing.");
    } else if (setup->selinux_has_module == STATE_YES) {
        SET_RESULT(result, STATE_YES, "SELinux is enforcing, and has pebsprobe's module.");
    } else if (setup->selinux_has_module == STATE_UNKNOWN) {
        SET_RESULT(result, STATE_UNKNOWN,
                   "SELinux is enforcing, and only root can see its modules.");
        SET_FIX(result, AS_ROOT);
    } else {
        SET_RESULT(result, STATE_NO,
                   "SELinux is enforcing without pebsprobe's module. If it keeps %s from executing "
                   "the hook, a restart of that would kill running guests.",
                   setup->daemon_name);
        SET_FIX(result, "semodule -X 200 -i " SELINUX_MODULE_PATH);
    }
}

static void check_qemu(const struct host *host, struct check_result *result)
{
    const struct emulator emulator = host->verdict.emulator;

    if (emulator.has_pebs == STATE_NO) {
        SET_RESULT(result, STATE_YES,
                   "Guests with PEBS use the stock QEMU, and cannot be saved or moved live.");
    } else if (emulator.has_pebs == STATE_UNKNOWN) {
        SET_RESULT(result, STATE_NO, "pebsprobe's QEMU is only partly installed: %s.",
                   host->facts->item[FACT_QEMU_PEBS].text);
        SET_FIX(result, OUR_QEMU_BUILD_COMMAND);
    } else if (emulator.outdated) {
        SET_RESULT(result, STATE_NO, "pebsprobe's QEMU is %s, and the stock one is %s.",
                   emulator.version, emulator.stock_version);
        SET_FIX(result, OUR_QEMU_BUILD_COMMAND);
    } else {
        SET_RESULT(result, STATE_YES, "pebsprobe's QEMU is %s, and not behind the stock one.",
                   emulator.version);
    }
}

static void check_watchdog(const struct host *host, struct check_result *result)
{
    const struct job_answer *job = &host->verdict.job[JOB_STAT_FULL];

    if (job->state == STATE_NO && job->reason == REASON_NMI_WATCHDOG) {
        SET_RESULT(result, STATE_UNKNOWN,
                   "The NMI watchdog is on and holds a counter, so a guest that uses all of its "
                   "counters reads zero from one.");
        SET_FIX(result, WATCHDOG_OFF);
    } else {
        SET_RESULT(result, STATE_YES, "The NMI watchdog costs no guest a counter.");
    }
}

static void check_mediated(const struct host *host, struct check_result *result)
{
    if (facts_flag(host->facts, FACT_MEDIATED_PMU) != STATE_YES) {
        SET_RESULT(result, STATE_YES, "The mediated PMU is off.");
    } else if (facts_flag(host->facts, FACT_NMI_WATCHDOG) == STATE_YES) {
        SET_RESULT(result, STATE_NO,
                   "The mediated PMU is on, and starts no guest while the NMI watchdog runs.");
        SET_FIX(result, WATCHDOG_OFF);
    } else if (host->setup->pmu_busy == STATE_YES) {
        SET_RESULT(result, STATE_NO,
                   "The mediated PMU starts no guest now, since an event of the host's would count "
                   "in it. These hold perf events: %s.",
                   host->setup->perf_users);
        SET_FIX(result, "perf record -e cycles:H ...    # start it again, with that suffix");
    } else {
        SET_RESULT(
            result, STATE_YES,
            "The mediated PMU is on. While a guest runs, the host's events need the suffix H.");
    }
}

static const char *why_not_loaded(const struct host *host)
{
    if (host->setup->running_has_modules != STATE_YES)
        return "they are not built for this kernel";
    if (facts_need_signed_modules(host->facts) && host->setup->key_enrolled != STATE_YES)
        return "the kernel does not trust their key";
    return "they are not loaded";
}

static void check_modules(const struct host *host, struct check_result *result)
{
    const struct setup *setup = host->setup;
    bool loaded = facts_flag(host->facts, FACT_MODULE_VERSION) == STATE_YES;

    if (!loaded && *setup->switches_wanted) {
        SET_RESULT(result, STATE_NO,
                   "pebsprobe's KVM modules are set up (modprobe turns on %s), but %s. Guests lose "
                   "cycles:pp and perf mem.",
                   setup->switches_wanted, why_not_loaded(host));
        SET_FIX(result, SETUP);
    } else if (*setup->switches_missing) {
        SET_RESULT(result, STATE_NO,
                   "modprobe turns on %s, which the loaded modules have off. They are older than "
                   "that, or this host cannot give it.",
                   setup->switches_missing);
        SET_FIX(result, RELOAD_KVM);
    } else if (loaded && *setup->our_options && setup->modules_current == STATE_NO) {
        SET_RESULT(result, STATE_NO, "The loaded KVM modules are not those that are installed.");
        SET_FIX(result, RELOAD_KVM);
    } else {
        SET_RESULT(result, STATE_YES, "%s",
                   loaded ? "pebsprobe's KVM modules are loaded."
                          : "pebsprobe's KVM modules are neither set up nor loaded.");
    }
}

static void check_next_kernel(const struct host *host, struct check_result *result)
{
    const struct setup *setup = host->setup;
    const char *refused = setup->refused_next_boot;

    if (!setup_loses_modules_at_boot(host->facts, setup)) {
        SET_RESULT(result, STATE_YES, "The next boot takes nothing away from the guests.");
        return;
    }
    SET_RESULT(result, STATE_NO, "Linux %s boots next, and %s pebsprobe's KVM modules. %s%s%s",
               setup->next_kernel,
               setup->next_has_modules == STATE_YES ? "does not trust the key of" : "lacks",
               *refused ? "These guests would not start: "
               : *setup->libvirt_error
                   ? "libvirt does not tell which guests need them."
                   : "Every guest would start, but without cycles:pp and perf mem.",
               refused, *refused ? "." : "");
    SET_FIX(result, SETUP);
}

static void check_shutdown(const struct host *host, struct check_result *result)
{
    const struct setup *setup = host->setup;

    if (setup->shutdown_saves != STATE_YES) {
        SET_RESULT(result, STATE_YES, "libvirt-guests saves no guest when the host shuts down.");
    } else if (*setup->libvirt_error) {
        SET_RESULT(result, STATE_UNKNOWN,
                   "libvirt-guests saves guests, and libvirt does not tell which there are.");
        SET_FIX(result, "systemctl start %s", setup->daemon_name);
    } else if (!*setup->unsaveable_guests) {
        SET_RESULT(result, STATE_YES,
                   "libvirt-guests saves guests, and all with PEBS can be saved.");
    } else {
        SET_RESULT(result, STATE_NO,
                   "At the host's shutdown libvirt-guests would fail to save guests with PEBS or "
                   "LBR (%s), which then lose power.",
                   setup->unsaveable_guests);
        SET_FIX(result, "echo ON_SHUTDOWN=shutdown >>%s", setup->shutdown_file);
    }
}

static const struct check {
    const char *id;
    void (*run)(const struct host *host, struct check_result *result);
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
    { "mediated", check_mediated },
    { "modules", check_modules },
    { "next-kernel", check_next_kernel },
    { "shutdown", check_shutdown },
};

_Static_assert(ARRAY_SIZE(checks) == CHECK_COUNT, "the header has their number");

void doctor_judge(const struct facts *facts, const struct setup *setup, const char *id,
                  struct check_results *results)
{
    struct host host = { facts, setup, package_manager_find(setup->os_ids) };

    verdict_decide(facts, &host.verdict);
    *results = (struct check_results){ .worst = STATE_YES };
    FOR_EACH(check, checks) {
        if (id && !text_equal(id, check->id))
            continue;

        struct check_result *result = &results->item[results->count++];
        result->id = check->id;
        check->run(&host, result);
        results->worst = state_and(results->worst, result->state);
    }
}
