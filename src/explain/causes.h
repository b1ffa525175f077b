/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The causes that a message or a job's failure can have, ranked by a machine's facts. */

#include "verdict/goal.h"

enum likelihood {
    CAUSE_LIKELY, /* the facts point to it */
    CAUSE_POSSIBLE,
    CAUSE_RULED_OUT,
    LIKELIHOOD_COUNT
};
extern const char *const likelihood_names[LIKELIHOOD_COUNT];

struct explanation {
    int job;          /* the one that was asked about, or -1 */
    enum state works; /* in this host's guests; not known from inside a guest */
    struct reasons causes;
    enum likelihood likelihood[REASON_COUNT]; /* by a reason's code */
};

/* What can keep JOB from working in a guest, on any host. */
void causes_of_job(enum job job, struct reasons *causes);

/*
 * Sorts the causes, and puts what the host lacks before them. HAS_PERF_USERS tells whether other
 * processes there hold perf events.
 */
void explanation_rank(struct explanation *explanation, const struct facts *facts,
                      bool has_perf_users);
