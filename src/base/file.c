/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/file.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/text.h"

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

int file_require_regular(const char *path, struct error *error)
{
    struct stat file;

    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return error_set(error, -EINVAL, "%s: not a regular file", path);
    return 0;
}

/* Unlike realpath(), this allows the target to be missing. Returns 1 for an open descriptor. */
static int follow_links(const char *path, char target[static PATH_MAX])
{
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
        return -ENAMETOOLONG;

    for (int links = 0; links < MAXSYMLINKS; links++) {
        char next[PATH_MAX];
        struct statfs system;

        AUTO_CLOSE int link = open(target, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        ssize_t size = link < 0 ? -1 : readlinkat(link, "", next, sizeof(next));
        if (size <= 0)
            return 0;
        if (fstatfs(link, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            return 1;

        char *name = *next == '/' ? target : basename(target);
        if (name - target + size >= PATH_MAX)
            return -ENAMETOOLONG;
        *(char *)mempcpy(name, next, (size_t)size) = '\0';
    }
    return -ELOOP;
}

static int append(const char *path, const struct buffer *contents)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);

    return fd < 0 ? -errno : file_write_all(fd, contents->data, contents->size);
}

static int replace(const char *target, const struct buffer *contents)
{
    const char *name = basename(target);
    AUTO_BUFFER temporary = { 0 };
    struct stat old;

    if (stat(target, &old) < 0)
        old = (struct stat){ .st_mode = 0644, .st_uid = (uid_t)-1, .st_gid = (gid_t)-1 };

    /* NFD skips names with a leading dot; node_exporter and Nova, those with another ending. */
    buffer_printf(&temporary, "%.*s.%s.XXXXXX", (int)(name - target), target, name);
    if (temporary.failed)
        return -ENOMEM;

    AUTO_CLOSE int fd = mkostemp(temporary.data, O_CLOEXEC);
    int r = fd < 0 ? -errno : file_write_all(fd, contents->data, contents->size);
    /* Who may not give the file away must not lock its readers out. */
    if (r == 0 && fchown(fd, old.st_uid, old.st_gid) < 0)
        old.st_mode |= 0444;
    if (r == 0 &&
        (fchmod(fd, old.st_mode & 0777) < 0 || fsync(fd) < 0 || rename(temporary.data, target) < 0))
        r = -errno;
    if (r < 0 && fd >= 0)
        unlink(temporary.data);
    return r;
}

int file_replace(const char *path, const struct buffer *contents, struct error *error)
{
    char target[PATH_MAX];

    int r = follow_links(path, target);
    if (r == 0 && file_require_regular(path, error) < 0)
        return -EINVAL;
    if (r >= 0)
        r = r > 0 ? append(target, contents) : replace(target, contents);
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

bool file_any_matches(const char *wildcard)
{
    glob_t files;
    bool found = glob(wildcard, GLOB_BRACE, NULL, &files) == 0;

    globfree(&files);
    return found;
}

bool file_read_variable(const char *path, const char *name, char *out, size_t size)
{
    AUTO_BUFFER text = { 0 };
    struct error error;
    bool found = false;

    if (file_require_regular(path, &error) < 0 || file_read(path, &text, &error) < 0)
        return false;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        const char *value = text_after(line + strspn(line, TEXT_SPACE), name);

        if (!value || *value++ != '=')
            continue;
        value += strspn(value, "\"'");
        text_format(out, size, "%.*s", (int)strcspn(value, "\"'#\r"), value);
        found = true;
    }
    return found;
}
