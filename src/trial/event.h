/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* One perf event on this process, with its ring of samples. */

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

struct event {
    int fd;
    struct perf_event_mmap_page *ring;
    size_t ring_size;
    unsigned char *trace; /* the AUX area */
    size_t trace_size;
};

#define EVENT_NONE \
    {              \
        .fd = -1   \
    }

/* Opens it disabled and for user space only. LEADER may be NULL. */
int event_open(struct event *event, struct perf_event_attr attributes, const struct event *leader);

/* The ring does not wrap: once it is full, further samples are dropped. */
int event_map(struct event *event, size_t data_pages, size_t trace_pages);

/* The sample after PREVIOUS, or the first for NULL. */
const struct perf_event_header *event_next_sample(const struct event *event,
                                                  const struct perf_event_header *previous);
void event_close(struct event *event);
