/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "trial/event.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/macro.h"

int event_open(struct event *event, struct perf_event_attr attributes, const struct event *leader)
{
    attributes.size = sizeof(attributes);
    attributes.disabled = !leader;
    attributes.exclude_kernel = 1;
    attributes.exclude_hv = 1;
    event->fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, leader ? leader->fd : -1,
                             PERF_FLAG_FD_CLOEXEC);
    return event->fd < 0 ? -errno : 0;
}

static void *map(int fd, size_t size, size_t offset)
{
    /* Writable, which tells the kernel not to overwrite what we have not read. */
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);

    return memory == MAP_FAILED ? NULL : memory;
}

int event_map(struct event *event, size_t data_pages, size_t trace_pages)
{
    size_t page = (size_t)getpagesize();

    event->ring_size = (1 + data_pages) * page;
    event->ring = map(event->fd, event->ring_size, 0);
    if (!event->ring || !trace_pages)
        return event->ring ? 0 : -errno;

    event->trace_size = trace_pages * page;
    event->ring->aux_offset = event->ring_size;
    event->ring->aux_size = event->trace_size;
    event->trace = map(event->fd, event->trace_size, event->ring_size);
    return event->trace ? 0 : -errno;
}

const struct perf_event_header *event_next_sample(const struct event *event,
                                                  const struct perf_event_header *previous)
{
    const char *data = (const char *)event->ring + getpagesize();
    const char *end = data + __atomic_load_n(&event->ring->data_head, __ATOMIC_ACQUIRE);

    for (const char *next = previous ? (const char *)previous + previous->size : data;
         next < end;) {
        const struct perf_event_header *header = (const void *)next;

        if (header->type == PERF_RECORD_SAMPLE)
            return header;
        next += header->size;
    }
    return NULL;
}

void event_close(struct event *event)
{
    if (event->trace)
        munmap(event->trace, event->trace_size);
    if (event->ring)
        munmap(event->ring, event->ring_size);
    close_descriptor(&event->fd);
}
