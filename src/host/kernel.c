/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/kernel.h"

#include <fnmatch.h>

#include "base/text.h"

struct release {
    unsigned major, minor;
    int patch;
};

static const struct {
    struct release mainline; /* zero if only the stable series below are known */
    struct release stable[4];
} fixes[] = {
    /* CVE-2024-26992, commit 9e985cbf2942 */
    [FIX_ADAPTIVE_LEAK] = { { 6, 9, 0 }, { { 6, 1, 88 }, { 6, 6, 29 }, { 6, 8, 8 } } },
    /* CVE-2025-37936 */
    [FIX_PEBS_FORCED_ON] = { { 6, 15, 0 },
                             { { 6, 1, 138 }, { 6, 6, 90 }, { 6, 12, 28 }, { 6, 14, 6 } } },
    /* The 2026 rework of intel_guest_get_msrs() */
    [FIX_GUEST_MSRS] = { .stable = { { 6, 1, 189 }, { 6, 12, 112 } } },
    /* CVE-2026-97960 */
    [FIX_DRAIN_REENTRY] = { .stable = { { 6, 12, 114 } } },
    /* "case 6" in intel_ds_init() */
    [FIX_FORMAT_6] = { { 6, 13, 0 }, { { 6, 12, 8 } } },
};

static const char *read_part(const char *text, unsigned *ret)
{
    uint64_t number;

    text = text_read_number(text, 10, &number);
    if (!text || number > UINT16_MAX)
        return NULL;
    *ret = (unsigned)number;
    return text;
}

static struct kernel parse_release(const char *text)
{
    struct kernel kernel = { .patch = -1 };
    unsigned patch;

    if (!text || !(text = read_part(text, &kernel.major)) || *text != '.' ||
        !(text = read_part(text + 1, &kernel.minor)))
        return kernel;
    kernel.known = true;

    /* Debian 12, Ubuntu and RHEL keep ".0" and count in a suffix of their own: 6.1.0-37-amd64. */
    if (*text == '.' && (text = read_part(text + 1, &patch)) && (patch > 0 || *text == '\0'))
        kernel.patch = (int)patch;
    return kernel;
}

/* RHEL and its kin, Amazon Linux, SLES, Ubuntu and Proxmox */
static bool is_from_vendor(const char *release)
{
    static const char *const patterns[] = {
        "*.el[0-9]*", "*.amzn*", "*-1[56]0[0-9]00.*", "*-generic*", "*-pve",
    };

    FOR_EACH(pattern, patterns)
        if (fnmatch(*pattern, release, 0) == 0)
            return true;
    return false;
}

struct kernel kernel_parse(const char *release, const char *version)
{
    struct kernel kernel = parse_release(release);
    const char *debian = version ? strstr(version, "Debian ") : NULL;

    kernel.backports = kernel.known && is_from_vendor(release);
    if (kernel.known && kernel.patch < 0 && debian) {
        struct kernel upstream = parse_release(debian + strlen("Debian "));

        if (upstream.major == kernel.major && upstream.minor == kernel.minor)
            kernel.patch = upstream.patch;
    }
    return kernel;
}

int kernel_check_release(const char *release, struct error *error)
{
    if (!parse_release(release).known)
        return error_set(error, -EINVAL, "'%s' is not a kernel release; write it like 6.12.30",
                         release);
    return 0;
}

enum state kernel_at_least(struct kernel kernel, unsigned major, unsigned minor)
{
    if (!kernel.known)
        return STATE_UNKNOWN;
    return state_of(kernel.major != major ? kernel.major > major : kernel.minor >= minor);
}

enum state kernel_has_fix(struct kernel kernel, enum kernel_fix fix)
{
    FOR_EACH(stable, fixes[fix].stable)
        if (stable->major && stable->major == kernel.major && stable->minor == kernel.minor)
            return kernel.patch < 0 ? STATE_UNKNOWN : state_of(kernel.patch >= stable->patch);

    if (!fixes[fix].mainline.major)
        return STATE_UNKNOWN;
    return kernel_at_least(kernel, fixes[fix].mainline.major, fixes[fix].mainline.minor);
}
