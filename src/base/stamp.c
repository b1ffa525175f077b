/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/stamp.h"

#include <sys/stat.h>

/* FNV-1a */
uint64_t stamp_bytes(uint64_t stamp, const void *data, size_t size)
{
    for (const unsigned char *byte = data; size > 0; size--)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): bytes of integers */
        stamp = (stamp ^ *byte++) * 0x100000001b3ULL;
    return stamp;
}

uint64_t stamp_file(uint64_t stamp, const char *path)
{
    struct stat file = { 0 };

    /* A dangling link is not the same as no file. */
    if (stat(path, &file) < 0)
        lstat(path, &file);

    const int64_t identity[] = { (int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size,
                                 file.st_ctim.tv_sec, file.st_ctim.tv_nsec };
    return stamp_bytes(stamp, identity, sizeof(identity));
}
