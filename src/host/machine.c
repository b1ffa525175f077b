/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "host/machine.h"

#include "base/text.h"

/* Reads "7.2", and returns the rest or NULL. */
static const char *read_release(const char *text, unsigned *ret)
{
    uint64_t major, minor;

    text = text_read_number(text, 10, &major);
    text = text && *text == '.' ? text_read_number(text + 1, 10, &minor) : NULL;
    if (!text || major > 99 || minor > 99)
        return NULL;
    *ret = QEMU_RELEASE((unsigned)major, (unsigned)minor);
    return text;
}

unsigned qemu_release(const char *version)
{
    const char *epoch_end = strchr(version, ':');
    unsigned release;

    return read_release(epoch_end ? epoch_end + 1 : version, &release) ? release : 0;
}

/* The release that brought an upstream type, or 0. */
static unsigned machine_release(const char *machine)
{
    const char *rest = text_after(machine, "pc-q35-") ?: text_after(machine, "pc-i440fx-");
    unsigned release = 0;

    rest = rest ? read_release(rest, &release) : NULL;
    /* There is a pc-q35-4.0.1. */
    return text_equal(rest, "") || text_equal(rest, ".1") ? release : 0;
}

/*
 * From 10.1 on, a type goes when it is six major releases old: MACHINE_VER_DELETION() in QEMU's
 * boards.h. The two earlier limits are those of "-machine help" in 10.0 and 7.2.
 */
static unsigned oldest_machine(unsigned release)
{
    if (release >= QEMU_RELEASE(10, 1))
        return release - QEMU_RELEASE(6, 0) + 1;
    return release > QEMU_RELEASE(7, 2) ? QEMU_RELEASE(2, 4) : QEMU_RELEASE(1, 4);
}

enum state qemu_has_machine(const char *version, const char *machine)
{
    static const char *const unversioned[] = { "", "pc", "q35", "isapc", "microvm" };
    unsigned release = qemu_release(version), wanted = machine_release(machine);

    if (TEXT_LOOKUP(unversioned, machine) >= 0)
        return STATE_YES;
    if (!release || !wanted)
        return STATE_UNKNOWN;
    return state_of(wanted >= oldest_machine(release) && wanted <= release);
}

bool emulator_lacks_machine(const struct emulator *emulator, const char *machine)
{
    return emulator->has_pebs == STATE_YES &&
           qemu_has_machine(emulator->version, machine) == STATE_NO;
}

bool emulator_may_lack_machine(const struct emulator *emulator, const char *machine)
{
    return emulator->has_pebs == STATE_YES &&
           qemu_has_machine(emulator->version, machine) != STATE_YES;
}

void qemu_add_machine_reason(const char *version, const char *machine, struct reasons *reasons)
{
    enum state has = qemu_has_machine(version, machine);

    if (has != STATE_YES)
        reasons_add_detail(reasons, has == STATE_NO ? REASON_NO_MACHINE : REASON_MACHINE_UNKNOWN,
                           "%s, in QEMU %s", machine, *version ? version : "of an unread version");
}
