/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "exports.h"

#include <stdio.h>
#include <systemd/sd-daemon.h>

#include "base/file.h"
#include "base/text.h"

/* Reading KVM's statistics briefly pins its module, and no scraper looks more often. */
#define POLLS_PER_LOSS_READING 15

static int update_file(const char *path, const struct buffer *wanted, struct error *error)
{
    AUTO_BUFFER present = { 0 };

    if (wanted->failed)
        return error_no_memory(error);
    if (file_require_regular(path, error) < 0)
        return -EINVAL;
    if (file_read(path, &present, error) == 0 && text_equal(present.data, wanted->data))
        return 0;
    return file_replace(path, wanted, error);
}

void exports_update(struct exports *exports, const struct verdict *verdict)
{
    if (exports->path[EXPORT_PROMETHEUS] && exports->polls++ % POLLS_PER_LOSS_READING == 0)
        exports->losses = losses_of_all_guests();

    for (enum export_format format = 0; format < EXPORT_COUNT; format++) {
        AUTO_BUFFER text = { 0 };
        struct error error;

        if (!exports->path[format])
            continue;
        export_write(format, verdict, &exports->losses, &text);

        bool failing = update_file(exports->path[format], &text, &error) < 0;
        if (failing && !exports->failing[format])
            fprintf(stderr, SD_ERR "%s\n", error.message);
        exports->failing[format] = failing;
    }
}
