/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "platform/libvirt/protocol.h"

#include <errno.h>
#include <stdio.h>

#include "config.h"

static bool take_trailer(struct buffer *output)
{
    size_t size = strlen(WORKER_TRAILER);

    if (output->size < size || strcmp(output->data + output->size - size, WORKER_TRAILER) != 0)
        return false;
    buffer_truncate(output, output->size - size);
    return true;
}

void worker_call(const char *name, const char *operation, const char *xml,
                 struct worker_reply *reply)
{
    const char *const argv[] = { WORKER_PATH, name, operation, NULL };
    const char *const environment[] = { "LC_ALL=C", NULL };
    char scratch[128];

    int r =
        process_run(argv, environment, xml, strlen(xml), WORKER_TIMEOUT_SECONDS, &reply->process);
    int code = r < 0 ? -1 : process_exit_code(&reply->process);
    const char *errors = buffer_text(&reply->process.errors);
    int line = (int)strcspn(errors, "\n");

    if (code == 0 && take_trailer(&reply->process.output)) {
        reply->answer = WORKER_ACCEPTS;
    } else if (code == 1 && strncmp(errors, WORKER_PREFIX, strlen(WORKER_PREFIX)) == 0) {
        reply->answer = WORKER_REFUSES;
        snprintf(reply->message, sizeof(reply->message), "%.*s", line, errors);
    } else {
        const char *what = r < 0      ? strerror_r(-r, scratch, sizeof(scratch))
                           : code < 0 ? "it crashed"
                                      : "it gave no answer";

        reply->answer = WORKER_BROKEN;
        snprintf(reply->message, sizeof(reply->message),
                 WORKER_PREFIX WORKER_PATH " failed: %s%s%.*s", what, line ? ": " : "", line,
                 errors);
    }
}

void worker_reply_clear(struct worker_reply *reply)
{
    process_result_clear(&reply->process);
}
