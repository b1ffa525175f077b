/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* All that a decision takes besides the guest. Every front end gets it here. */

#include "policy/policy.h"
#include "verdict/verdict.h"

/* `setup --undo` makes this, so that no define takes up what is about to go. */
#define UNDOING_PATH "/run/pebsprobe-undoing"

enum context_use {
    CONTEXT_DEFINE,   /* the host of a file, else that of the policy's dry run, else this one */
    CONTEXT_FORECAST, /* the host of a file, else this one */
    CONTEXT_START,    /* only this host, as KVM describes it now */
};

struct context_options {
    enum context_use use;
    const char *policy;                 /* a path, or NULL for the system's */
    const char *host_file, *kernel;     /* as for facts_load(), or NULL */
    void (*probe)(struct facts *facts); /* in place of probe_host(), except at a start; or NULL */
    const struct facts *live;           /* what the caller has probed already, or NULL */
    bool own_qemu;                      /* the platform brings one, whatever the host has */
    enum state ours; /* whether our modules and our QEMU count; by default, unless they are going */
};

struct context {
    struct verdict host; /* with its emulator */
    char name[256];      /* the host's, or empty */
    struct policy policy;
    char *dry_run; /* the capture that the policy names, even if that cannot be read; or NULL */
};

/*
 * Fails only for a host file that cannot be read. A policy that cannot be is marked as broken,
 * which matters only once a guest proves to have a request.
 */
int context_load(const struct context_options *options, struct context *context,
                 struct error *error);
void context_clear(struct context *context);
