/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/diff.h"

#include <signal.h>
#include <stdio.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

/* patch ends a name at a blank, unless it is quoted like a C string, as diff does for a real file.
 */
static void write_label(const char *name, struct buffer *out)
{
    if (!strpbrk(name, " \"\\") && text_equal(name, PRINTABLE(name))) {
        buffer_puts(out, name);
        return;
    }

    buffer_puts(out, "\"");
    for (; *name; name++) {
        bool plain = *name >= ' ' && *name <= '~' && !strchr("\"\\", *name);

        buffer_printf(out, plain ? "%c" : "\\%03o", (unsigned char)*name);
    }
    buffer_puts(out, "\"");
}

int diff_write(const char *name, const struct buffer *before, const struct buffer *after,
               struct buffer *out, struct error *error)
{
    CLEANUP(process_result_clear) struct process_result result = { 0 };
    AUTO_BUFFER label = { 0 };
    char path[64];

    write_label(name, &label);
    if (label.failed)
        return error_no_memory(error);

    /* If our caller ignores it, no exit status can be had. */
    signal(SIGCHLD, SIG_DFL);

    AUTO_CLOSE int fd = file_in_memory(before->data, before->size);
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), fd);

    const char *const argv[] = { "/usr/bin/diff", "-u",       "--text", "--label", label.data,
                                 "--label",       label.data, path,     "-",       NULL };
    int r = fd < 0 ? fd
                   : process_run(argv, (const char *[]){ "LC_ALL=C", NULL }, after->data,
                                 after->size, 60, &result);
    if (r < 0 || (unsigned)process_exit_code(&result) > 1)
        return error_set(error, -EIO, "%s failed: %s", argv[0],
                         r < 0 ? strerror(-r) : buffer_text(&result.errors));
    buffer_append(out, buffer_text(&result.output), result.output.size);
    return out->failed ? error_no_memory(error) : 0;
}
