/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Where each running guest of a host can move live, by the captures of other hosts. */

#include "domains/connection.h"
#include "fleet/fleet.h"
#include "policy/context.h"

/* What one host says to one guest. */
struct reception {
    uint8_t state, reason;
};

struct drain_guest {
    struct candidate candidate;
    bool has_request;         /* without one, only what keeps it from every host is known */
    struct buffer receptions; /* a struct reception for each host */
    struct reasons obstacles; /* each as the first host that has it puts it */
    size_t hosts[STATE_COUNT];
    struct error error; /* why it could not be read, or empty */
};

struct drain {
    const struct context *source;
    struct drain_guest *guests;
    size_t guest_count;
    struct fleet fleet;
    struct buffer host_names; /* a const char * for each host but the source */
};

/* KERNEL is for the dumps among the files at PATHS, or NULL. */
int drain_plan(virConnect *connection, char *const *paths, size_t count, const char *kernel,
               struct drain *drain, struct error *error);
void drain_clear(struct drain *drain);

static inline size_t drain_host_count(const struct drain *drain)
{
    return drain->host_names.size / sizeof(const char *);
}

static inline const char *drain_host_name(const struct drain *drain, size_t host)
{
    return ((const char *const *)(const void *)drain->host_names.data)[host];
}

static inline struct reception drain_reception(const struct drain_guest *guest, size_t host)
{
    return ((const struct reception *)guest->receptions.data)[host];
}

/* Whether it has somewhere to go; and whether they all have. */
enum state drain_guest_state(const struct drain_guest *guest);
enum state drain_state(const struct drain *drain);
