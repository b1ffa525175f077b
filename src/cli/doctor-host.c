/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checks of the host's own settings, as against the integration with libvirt. */
#include <glob.h>
#include <limits.h>
#include <regex.h>

#include "base/file.h"
#include "cli/doctor.h"
#include "policy/audit.h"

#define RELOAD_KVM "modprobe -r kvm_intel kvm && modprobe kvm_intel    # with no guest running"
#define GUESTS_ENABLED "/etc/systemd/system/multi-user.target.wants/libvirt-guests.service"

bool any_file_matches(const char *wildcard)
{
    glob_t files;
    bool found = glob(wildcard, GLOB_BRACE, NULL, &files) == 0;

    globfree(&files);
    return found;
}

void check_qemu(const struct doctor_context *context, struct check_result *result)
{
    const struct emulator emulator = context->verdict.emulator;

    if (emulator.has_pebs == STATE_NO) {
        SET_RESULT(result, STATE_YES,
                   "Guests with PEBS use the stock QEMU, and cannot be saved or moved live.");
    } else if (emulator.has_pebs == STATE_UNKNOWN) {
        SET_RESULT(result, STATE_NO, "pebsprobe's QEMU is only partly installed: %s.",
                   context->facts.item[FACT_QEMU_PEBS].text);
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

void check_watchdog(const struct doctor_context *context, struct check_result *result)
{
    const struct job_answer *job = &context->verdict.job[JOB_STAT_FULL];

    if (job->state == STATE_NO && job->reason == REASON_NMI_WATCHDOG) {
        SET_RESULT(result, STATE_UNKNOWN,
                   "The NMI watchdog is on and holds a counter, so a guest that uses all of its "
                   "counters reads zero from one.");
        SET_FIX(result,
                "echo kernel.nmi_watchdog=0 >/etc/sysctl.d/pebsprobe.conf && sysctl --system");
    } else {
        SET_RESULT(result, STATE_YES, "The NMI watchdog costs no guest a counter.");
    }
}

struct found_line {
    char value[64], path[PATH_MAX]; /* empty if no file has it */
};

/* The last line to match, in the files that the wildcard names. Its value is the first group. */
static void find_setting(const char *wildcard, const char *pattern, struct found_line *setting)
{
    regmatch_t match[2];
    regex_t expression;
    glob_t files;

    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        return;
    for (size_t i = 0, count = glob(wildcard, GLOB_BRACE, NULL, &files) == 0 ? files.gl_pathc : 0;
         i < count; i++) {
        AUTO_BUFFER text = { 0 };
        struct error error;

        if (file_require_regular(files.gl_pathv[i], &error) < 0 ||
            file_read(files.gl_pathv[i], &text, &error) < 0)
            continue;
        for (const char *rest = buffer_text(&text); regexec(&expression, rest, 2, match, 0) == 0;
             rest = strchrnul(rest + match[0].rm_eo, '\n')) {
            text_format(setting->value, sizeof(setting->value), "%.*s",
                        (int)(match[1].rm_eo - match[1].rm_so), rest + match[1].rm_so);
            text_copy(setting->path, sizeof(setting->path), files.gl_pathv[i]);
        }
    }
    globfree(&files);
    regfree(&expression);
}

static bool is_on(const char *value)
{
    return *value && strchr("1yY", *value);
}

static struct found_line configured_parameter(const char *name)
{
    struct found_line setting = { 0 };
    char pattern[128];

    find_setting("{/usr/lib,/run,/etc}/modprobe.d/*.conf",
                 text_format(pattern, sizeof(pattern),
                             "^[ \t]*options[ \t]+kvm[-_]intel[ \t][^#]*\\<%s=(.)", name),
                 &setting);
    find_setting("/proc/cmdline",
                 text_format(pattern, sizeof(pattern), "kvm[-_]intel\\.%s=(.)", name), &setting);
    return setting;
}

static void prescribe_build(const struct package_manager *packages, const char *release,
                            struct check_result *result)
{
    const char *minor = strchrnul(release, '.');
    int series = (int)(minor - release) + (*minor ? 1 + (int)strspn(minor + 1, "0123456789") : 0);

    if (packages->kernel_source)
        SET_FIX(result, "%s pebsprobe-kvm-dkms %s%.*s %s%s && dkms autoinstall", packages->install,
                packages->kernel_source, series, release, packages->kernel_headers, release);
    else if (packages->kernel_headers)
        SET_FIX(result,
                "%s pebsprobe-kvm-dkms %s%s && dkms autoinstall    # with this kernel's source as "
                "/usr/src/linux-source-%.*s.tar.xz",
                packages->install, packages->kernel_headers, release, series, release);
    else
        SET_FIX(result,
                "dkms autoinstall    # with pebsprobe-kvm-dkms, this kernel's headers, and its "
                "source as /usr/src/linux-source-%.*s.tar.xz",
                series, release);
}

static void report_modules_missing(const struct doctor_context *context, const char *sign,
                                   struct check_result *result)
{
    const char *release = context->verdict.kernel;
    char built[PATH_MAX];

    text_format(built, sizeof(built), "/lib/modules/%s/{updates/dkms,updates,extra}/kvm-intel.ko*",
                release);
    bool is_built = any_file_matches(built);

    SET_RESULT(
        result, STATE_NO,
        "pebsprobe's KVM modules are set up (%s), but %s. Guests lose cycles:pp and perf mem.",
        sign, is_built ? "they are not loaded" : "they are not built for this kernel");
    if (is_built)
        SET_FIX(result, RELOAD_KVM);
    else
        prescribe_build(context->packages, release, result);
}

void check_modules(const struct doctor_context *context, struct check_result *result)
{
    static const char *const switches[] = { "full_pmu", "adaptive_pebs", "offcore",
                                            "frontend", "topdown",       "arch_lbr" };
    bool loaded = facts_flag(&context->facts, FACT_MODULE_VERSION) == STATE_YES;
    struct found_line package = { 0 };

    FOR_EACH(name, switches) {
        const struct found_line wanted = configured_parameter(*name);
        struct found_line actual = { 0 };
        char path[64];

        if (!is_on(wanted.value))
            continue;
        if (!loaded) {
            report_modules_missing(context, wanted.path, result);
            return;
        }
        find_setting(text_format(path, sizeof(path), "/sys/module/kvm_intel/parameters/%s", *name),
                     "(.)", &actual);
        if (!is_on(actual.value)) {
            SET_RESULT(result, STATE_NO,
                       "%s turns %s on, and the loaded modules have it off. They are older than "
                       "that, or this host cannot give it.",
                       wanted.path, *name);
            SET_FIX(result, RELOAD_KVM);
            return;
        }
    }

    find_setting("/usr/src/pebsprobe-kvm-*/dkms.conf", "^PACKAGE_NAME=(.*)", &package);
    if (*package.path && !loaded)
        report_modules_missing(context, "pebsprobe-kvm-dkms is installed", result);
    else
        SET_RESULT(result, STATE_YES, "%s",
                   loaded ? "pebsprobe's KVM modules are loaded."
                          : "pebsprobe's KVM modules are neither set up nor loaded.");
}

/* The domains that opted in, and that cannot be saved as they run or are defined. */
static size_t count_unsaveable(const struct doctor_context *context, struct buffer *names)
{
    AUTO_FREE virDomain **handles = NULL;
    const struct context any_policy = { .host = context->verdict };
    size_t count = 0;

    int total = virConnectListAllDomains(context->libvirt, &handles, 0);
    for (int i = 0; i < total; i++) {
        CLEANUP(domain_clear) struct domain domain = { 0 };
        struct audit audit = { 0 };
        struct error error;

        if (connection_fetch_domain(handles[i], 0, &domain, &error) == 0)
            domain_audit(&domain, &any_policy, false, &audit);
        if (audit.tier >= TIER_LBR && !audit.saveable && count++ < 5)
            buffer_printf(names, "%s%s", names->size ? ", " : "", virDomainGetName(handles[i]));
        virDomainFree(handles[i]);
    }
    return count;
}

/* The script has the default, which only Debian has changed to "shutdown". */
void check_shutdown(const struct doctor_context *context, struct check_result *result)
{
    static const char *const pattern = "^[ \t]*ON_SHUTDOWN=[\"']?([a-z]+)";
    struct found_line action = { 0 };
    AUTO_BUFFER names = { 0 };

    find_setting("/usr/{libexec,lib/libvirt}/libvirt-guests.sh", "^ON_SHUTDOWN=\"([a-z]+)",
                 &action);
    find_setting("/etc/{sysconfig,default}/libvirt-guests", pattern, &action);

    if (access(GUESTS_ENABLED, F_OK) < 0 || !*action.value ||
        text_equal(action.value, "shutdown")) {
        SET_RESULT(result, STATE_YES, "libvirt-guests saves no guest when the host shuts down.");
    } else if (!context->libvirt) {
        SET_RESULT(result, STATE_UNKNOWN,
                   "libvirt-guests saves guests, and libvirt does not tell which there are.");
        SET_FIX(result, "systemctl start %s", context->daemon.name);
    } else if (count_unsaveable(context, &names) == 0) {
        SET_RESULT(result, STATE_YES,
                   "libvirt-guests saves guests, and all with PEBS can be saved.");
    } else {
        SET_RESULT(result, STATE_NO,
                   "At the host's shutdown libvirt-guests would fail to save guests with PEBS or "
                   "LBR (%s), which then lose power.",
                   buffer_text(&names));
        SET_FIX(result, "echo ON_SHUTDOWN=shutdown >>/etc/%s/libvirt-guests",
                access("/etc/sysconfig", F_OK) == 0 && !strstr(action.path, "/etc/default/")
                    ? "sysconfig"
                    : "default");
    }
}
