/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Prometheus's text format, and the metrics of a host. */

#include "base/buffer.h"
#include "host/loss.h"
#include "verdict/verdict.h"
#include "verify/last-run.h"

/* What only the host itself can tell. All zeros for a capture. */
struct live_readings {
    struct losses losses;
    struct last_run verify;
};

void metrics_write_host(const struct facts *facts, const struct verdict *verdict,
                        const struct live_readings *live, struct buffer *out);

/* NAME is without "pebsprobe_". One that ends in "_total" is a counter. */
void metric_begin(const char *name, const char *help, struct buffer *out);

/* LABELS are names and values in turn, and end in a NULL. */
void metric_write(const char *name, const char *const *labels, uint64_t value, struct buffer *out);
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })
