/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What a stored domain has, and what trouble lies ahead of it. */

#include "policy/context.h"
#include "policy/translate.h"

enum next_start {
    START_UNGUARDED,
    START_ALLOWED,
    START_REFUSED
};
extern const char *const next_start_names[];

struct audit {
    struct requests requests;
    enum outcome outcomes[CAPABILITY_COUNT]; /* as recorded */
    bool translated; /* it has a record and no explicit feature; only then is there a tier */
    enum tier tier;
    enum source source;
    struct reasons reasons; /* why it still has less than it asks for, on today's host */

    capability_set gets;
    bool has_jobs;
    struct job_answer job[JOB_COUNT];
    uint64_t locked_bytes;  /* 0 if it is not locked, or if the size is not known */
    bool saveable, movable; /* at all; and with its PEBS, if it has any */

    enum next_start next_start;
    bool falls_back; /* it starts with a definition for that boot only */
    struct reasons start_reasons;

    bool define_helps;  /* defining it again would mend something */
    bool sees_format_0; /* which is no trouble for a guest that never profiles */
    bool runs_barred;   /* with something that leaks, or that the policy denies */
    struct reasons trouble;
};

/* HAS_SHIM tells whether a start can fall back. This uses DOMAIN up. */
void domain_audit(struct domain *domain, const struct context *context, bool has_shim,
                  struct audit *audit);

/* A running guest keeps what it was started with, whatever has been defined since. */
void domain_audit_running(const struct domain *running, const struct context *context,
                          struct audit *audit);
