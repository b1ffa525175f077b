/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/rules-memory.h"

#include <inttypes.h>

#include "base/text.h"

/* What QEMU locks beyond the guest's memory. */
#define QEMU_OVERHEAD (400 * MIB)

/* What a start must leave for the host itself. */
#define HOST_RESERVE (256 * MIB)

/* Of address space: the pool of workers, and the stack and arena of each vCPU or I/O thread. */
#define QEMU_ADDRESS_SPACE (2048 * MIB)
#define THREAD_ADDRESS_SPACE (72 * MIB)
#define THREADS_MAX 65536

uint64_t lock_size(const struct guest *guest)
{
    return add_saturated(guest->memory, QEMU_OVERHEAD);
}

static void check_host(const struct guest *guest, const struct verdict *host,
                       struct reasons *conflicts)
{
    /* The pool of huge pages is among what is held, whoever uses it. */
    uint64_t more = lock_size(guest) - guest->hugepage_memory;

    if (!host->memory_total)
        return;
    if (lock_size(guest) > host->memory_total)
        reasons_add_detail(conflicts, REASON_LOCK_EXCEEDS_HOST,
                           "%s for the guest and %s for QEMU, against %s", SIZE_TEXT(guest->memory),
                           SIZE_TEXT(QEMU_OVERHEAD), SIZE_TEXT(host->memory_total));
    else if (host->memory_held &&
             add_saturated(more + HOST_RESERVE, host->memory_held) > host->memory_total)
        reasons_add_detail(conflicts, REASON_LOCK_EXCEEDS_REST,
                           "%s to lock, %s held already and %s for the host, against %s",
                           SIZE_TEXT(more), SIZE_TEXT(host->memory_held), SIZE_TEXT(HOST_RESERVE),
                           SIZE_TEXT(host->memory_total));
}

/* Linux holds RLIMIT_MEMLOCK against address space, of which QEMU has this much beside RAM. */
static uint64_t address_space_overhead(const struct guest *guest)
{
    uint64_t threads = add_saturated(guest->vcpus, guest->io_threads);

    return QEMU_ADDRESS_SPACE +
           (threads < THREADS_MAX ? threads : THREADS_MAX) * THREAD_ADDRESS_SPACE;
}

/* One setting raises both of the pod's bounds, so one figure tells what it takes. */
static void check_pod(const struct guest *guest, struct reasons *conflicts)
{
    const struct pod *pod = &guest->pod;
    uint64_t resident = lock_size(guest) - guest->hugepage_memory;
    uint64_t mapped = add_saturated(guest->memory, address_space_overhead(guest));
    uint64_t lacking = resident > pod->memory ? resident - pod->memory : 0;

    if (mapped > pod->lock_limit && mapped - pod->lock_limit > lacking)
        lacking = mapped - pod->lock_limit;
    if (lacking)
        reasons_add_detail(conflicts, REASON_POD_TOO_SMALL,
                           "QEMU needs %s of memory and has %s, and needs to lock %s of address "
                           "space and may lock %s; it lacks %" PRIu64 "Mi",
                           SIZE_TEXT(resident), SIZE_TEXT(pod->memory), SIZE_TEXT(mapped),
                           SIZE_TEXT(pod->lock_limit), (uint64_t)((lacking - 1) / MIB + 1));
    if (pod->vfio_device)
        reasons_add_detail(conflicts, REASON_VFIO_DEVICE, "%s", pod->vfio_device);
}

void lock_find_conflicts(const struct guest *guest, const struct verdict *host, bool required,
                         struct reasons *conflicts)
{
    if (guest->virtio_mem)
        reasons_add(conflicts, REASON_VIRTIO_MEM);
    if (guest->cannot_lock)
        reasons_add(conflicts, REASON_CANNOT_LOCK);
    if (guest->pod.present)
        check_pod(guest, conflicts);
    if (guest->lock_declined)
        reasons_add_detail(conflicts, REASON_NOT_LOCKED, "it has -overcommit %s",
                           guest->lock_setting);
    else if (required && !guest->locked)
        reasons_add_detail(conflicts, REASON_NOT_LOCKED, "%s", guest->lock_argument);
    check_host(guest, host, conflicts);
}

/* libvirt makes it RLIMIT_MEMLOCK. */
void lock_check_hard_limit(const struct guest *guest, struct reasons *conflicts)
{
    uint64_t room = address_space_overhead(guest);

    if (guest->hard_limit && add_saturated(guest->memory, room) > guest->hard_limit)
        reasons_add_detail(conflicts, REASON_LOCK_EXCEEDS_LIMIT,
                           "%s for the guest and %s for QEMU, against %s", SIZE_TEXT(guest->memory),
                           SIZE_TEXT(room), SIZE_TEXT(guest->hard_limit));
}

void lock_check_policy_limit(const struct guest *guest, const struct settings *settings,
                             struct reasons *conflicts)
{
    if (!settings->lock_limit)
        return;
    if (guest->memory_unknown)
        reasons_add_detail(conflicts, REASON_LOCK_EXCEEDS_POLICY, "its size is not known");
    else if (add_saturated(lock_size(guest), settings->locked) > settings->lock_limit)
        reasons_add_detail(conflicts, REASON_LOCK_EXCEEDS_POLICY,
                           "%s to lock and %s locked already, against %s",
                           SIZE_TEXT(lock_size(guest)), SIZE_TEXT(settings->locked),
                           SIZE_TEXT(settings->lock_limit));
}
