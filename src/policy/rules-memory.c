/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "policy/rules-memory.h"

#include "base/text.h"

/* What QEMU locks beyond the guest's memory. */
#define QEMU_OVERHEAD (400 * MIB)

/* What a start must leave for the host itself. */
#define HOST_RESERVE (256 * MIB)

/* Of address space: the threads for I/O, and each vCPU's stack and malloc arena. */
#define QEMU_ADDRESS_SPACE (2048 * MIB)
#define VCPU_ADDRESS_SPACE (72 * MIB)
#define VCPUS_MAX 65536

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

void lock_find_conflicts(const struct guest *guest, const struct verdict *host, bool required,
                         struct reasons *conflicts)
{
    if (guest->virtio_mem)
        reasons_add(conflicts, REASON_VIRTIO_MEM);
    if (guest->cannot_lock)
        reasons_add(conflicts, REASON_CANNOT_LOCK);
    if (guest->lock_declined)
        reasons_add_detail(conflicts, REASON_NOT_LOCKED, "it has -overcommit mem-lock=off");
    else if (required && !guest->locked)
        reasons_add_detail(conflicts, REASON_NOT_LOCKED, "%s", guest->lock_argument);
    check_host(guest, host, conflicts);
}

/* libvirt makes it RLIMIT_MEMLOCK, which Linux holds against address space. */
void lock_check_hard_limit(const struct guest *guest, struct reasons *conflicts)
{
    uint64_t vcpus = guest->vcpus < VCPUS_MAX ? guest->vcpus : VCPUS_MAX;
    uint64_t room = QEMU_ADDRESS_SPACE + vcpus * VCPU_ADDRESS_SPACE;

    if (guest->hard_limit && add_saturated(guest->memory, room) > guest->hard_limit)
        reasons_add_detail(conflicts, REASON_LOCK_EXCEEDS_LIMIT,
                           "%s for the guest and %s for QEMU, against %s", SIZE_TEXT(guest->memory),
                           SIZE_TEXT(room), SIZE_TEXT(guest->hard_limit));
}
