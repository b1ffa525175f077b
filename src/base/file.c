/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

int file_read_descriptor(int fd, struct buffer *out)
{
    for (;;) {
        char chunk[16384];
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

        if (size < 0)
            return -errno;
        buffer_append(out, chunk, (size_t)size);
        if (out->size > FILE_SIZE_MAX)
            return -EFBIG;
        if (size == 0 || out->failed)
            return buffer_status(out);
    }
}

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *file_display_name(const char *path)
{
    return is_standard_input(path) ? "standard input" : path;
}

int file_read(const char *path, struct buffer *out, struct error *error)
{
    AUTO_CLOSE int fd = is_standard_input(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                                : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    int r = fd < 0 ? -errno : file_read_descriptor(fd, out);

    if (r == -EFBIG)
        return error_set(error, r, "%s: larger than the limit of %llu MiB", file_display_name(path),
                         FILE_SIZE_MAX / MIB);
    if (r < 0)
        return error_set(error, r, "%s: %s", file_display_name(path), strerror(-r));
    return 0;
}

int file_write_all(int fd, const void *data, size_t size)
{
    for (const char *next = data; size > 0;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, next, size));

        if (written < 0)
            return -errno;
        next += written;
        size -= (size_t)written;
    }
    return 0;
}

int file_replace(const char *path, const struct buffer *contents, struct error *error)
{
    AUTO_FREE char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path, *name = basename(target);
    AUTO_BUFFER temporary = { 0 };
    struct stat old;

    if (stat(target, &old) == 0 && !S_ISREG(old.st_mode))
        return error_set(error, -EINVAL, "%s: not a regular file", path);

    /* NFD skips names with a leading dot; node_exporter and Nova, those with another ending. */
    buffer_printf(&temporary, "%.*s.%s.XXXXXX", (int)(name - target), target, name);
    if (temporary.failed)
        return error_no_memory(error);

    AUTO_CLOSE int fd = mkostemp(temporary.data, O_CLOEXEC);
    int r = fd < 0 ? -errno : file_write_all(fd, contents->data, contents->size);
    if (r == 0 && (fchmod(fd, 0644) < 0 || fsync(fd) < 0 || rename(temporary.data, target) < 0))
        r = -errno;
    if (r < 0 && fd >= 0)
        unlink(temporary.data);
    return r < 0 ? error_set(error, r, "cannot write %s: %s", path, strerror(-r)) : 0;
}

int file_in_memory(const void *data, size_t size)
{
    int fd = memfd_create("pebsprobe", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;

    int r = file_write_all(fd, data, size);
    if (r == 0 && lseek(fd, 0, SEEK_SET) < 0)
        r = -errno;
    if (r < 0) {
        close(fd);
        return r;
    }
    return fd;
}
