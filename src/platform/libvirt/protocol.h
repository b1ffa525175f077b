/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * How the hook and the shim talk to the worker:
 *
 *   pebsprobe-worker NAME OPERATION < XML
 *
 * To accept, it exits 0 and ends its output with WORKER_TRAILER; for "define" and "start", any XML
 * before that replaces the input. To refuse, it exits 1 with a line that starts with WORKER_PREFIX
 * on stderr. Anything else means that it is broken, which its callers must survive.
 */

#include "base/process.h"

#define WORKER_TRAILER "<!-- pebsprobe: accepted -->\n"
/* The worker leaves NAME.xml here for a guest that is starting, and the hook takes it away. */
#define CLAIM_DIRECTORY "/run/pebsprobe-claims"

#define WORKER_PREFIX "pebsprobe: "
#define WORKER_TIMEOUT_SECONDS 5

enum worker_answer {
    WORKER_ACCEPTS,
    WORKER_REFUSES,
    WORKER_BROKEN
};

struct worker_reply {
    enum worker_answer answer;
    struct process_result process; /* its output is the XML, without the trailer */
    char message[4096];            /* the refusal, or what went wrong */
};

void worker_call(const char *name, const char *operation, const char *xml,
                 struct worker_reply *reply);
void worker_reply_clear(struct worker_reply *reply);
