/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "exports.h"

#include <stdio.h>
#include <systemd/sd-daemon.h>

#include "base/file.h"
#include "base/text.h"
#include "host/node-capture.h"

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

static void keep_current(struct kept_file *file, const struct buffer *wanted)
{
    struct error error;
    bool failing = update_file(file->path, wanted, &error) < 0;

    if (failing && !file->failing)
        fprintf(stderr, SD_ERR "%s\n", error.message);
    file->failing = failing;
}

void exports_update(struct exports *exports, const struct facts *facts,
                    const struct verdict *verdict)
{
    if (exports->file[EXPORT_PROMETHEUS].path && exports->polls++ % POLLS_PER_LOSS_READING == 0)
        exports->live =
            (struct live_readings){ losses_of_all_guests(), last_run_read(facts, verdict) };

    for (enum export_format format = 0; format < EXPORT_COUNT; format++) {
        AUTO_BUFFER text = { 0 };

        if (!exports->file[format].path)
            continue;
        export_write(format, facts, verdict, &exports->live, &text);
        keep_current(&exports->file[format], &text);
    }

    if (exports->capture.path) {
        AUTO_BUFFER text = { 0 };

        node_capture_write(facts, &text);
        keep_current(&exports->capture, &text);
    }
}
