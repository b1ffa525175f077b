/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/cmdline/huge-pages.h"

#include <inttypes.h>
#include <libgen.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/text.h"
#include "guest/qemu-arguments.h"

/* Proxmox mounts these only after its hookscript. See hugepages_mount_path() in qemu-server. */
#define PROXMOX_MOUNTS "/run/hugepages/kvm/"

/* A page's size is a power of two, so its logarithm names the pool. */
#define POOL_COUNT 64

/* The number after KEY in a file, or 0. */
static uint64_t read_number(const char *path, const char *key)
{
    AUTO_BUFFER text = { 0 };
    struct error error;

    file_read(path, &text, &error);
    const char *found = strstr(buffer_text(&text), key);
    return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

/* 0 for ordinary pages. QEMU takes a folder, or a file that it may have to create. */
static uint64_t page_size_at(const char *path)
{
    struct statfs filesystem;
    char copy[256];

    if (text_after(path, PROXMOX_MOUNTS))
        return 1024 * strtoull(path + strlen(PROXMOX_MOUNTS), NULL, 10);
    if (!*path || (statfs(path, &filesystem) < 0 &&
                   statfs(dirname(text_copy(copy, sizeof(copy), path)), &filesystem) < 0))
        return 0;
    return filesystem.f_type == HUGETLBFS_MAGIC ? (uint64_t)filesystem.f_bsize : 0;
}

static uint64_t page_size_of(const struct qemu_backend *backend)
{
    if (!backend->hugetlb)
        return page_size_at(backend->path);
    return backend->page_size ?: 1024 * read_number("/proc/meminfo", "\nHugepagesize:");
}

static void add_demand(uint64_t wanted[static POOL_COUNT], uint64_t page_size, uint64_t bytes)
{
    if (page_size) {
        int pool = __builtin_ctzll(page_size);

        wanted[pool] = add_saturated(wanted[pool], bytes);
    }
}

static uint64_t count_pages(uint64_t page_size, const char *kind)
{
    char path[128];

    text_format(path, sizeof(path), "/sys/kernel/mm/hugepages/hugepages-%" PRIu64 "kB/%s_hugepages",
                page_size / 1024, kind);
    return read_number(path, "");
}

/* A reserved page is free, but promised to someone else. */
static uint64_t ready_bytes(uint64_t page_size)
{
    uint64_t unused = count_pages(page_size, "free"), reserved = count_pages(page_size, "resv");

    return unused > reserved ? (unused - reserved) * page_size : 0;
}

uint64_t qemu_command_probe_huge_pages(const struct qemu_command *command)
{
    uint64_t wanted[POOL_COUNT] = { 0 }, total = 0;
    struct qemu_backend backend;

    add_demand(wanted, page_size_at(command->ram_path ?: ""), command->ram);
    for (const char *const *word = command->argv; word[0] && word[1]; word++)
        if ((text_equal(*word, "-object") || text_equal(*word, "--object")) &&
            qemu_backend_read(word[1], &backend))
            add_demand(wanted, page_size_of(&backend), backend.size);

    for (int pool = 0; pool < POOL_COUNT; pool++) {
        uint64_t ready = wanted[pool] ? ready_bytes(UINT64_C(1) << pool) : 0;

        total += ready < wanted[pool] ? ready : wanted[pool];
    }
    return total < command->guest.memory ? total : command->guest.memory;
}
