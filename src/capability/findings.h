/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * A rule gathers blockers, which rest on facts that were read, and doubts, which name facts that
 * were not. A blocker makes its capability "no", a doubt "unknown", and only neither makes "yes".
 */

#include "host/traits.h"

struct findings {
    struct reasons blockers, doubts;
    const struct findings *needed; /* those of the capabilities that this one needs */
};

void findings_merge(struct findings *findings, const struct findings *more);

/* This happens after each rule anyway. A rule calls it to put those reasons before its own. */
void findings_inherit(struct findings *findings);

bool findings_are_clear(const struct findings *findings);
void block_if(struct findings *findings, bool condition, enum reason_code code);
void need_fact(struct findings *findings, const struct traits *host, enum fact_id id);

/* What every prediction needs: a kernel, and on a real host a sign that KVM runs at all. */
void need_kernel(struct findings *findings, const struct traits *host);

/* On the mediated PMU, stock KVM has neither PEBS nor LBR. */
void need_pmu_mode(struct findings *findings, const struct traits *host, bool ours_offer_it);

/*
 * Where a "no" follows from a release number. A real host's kernel may have backports, and only
 * KVM could tell, so there it is no more than a doubt.
 */
struct reasons *predicted_no(struct findings *findings, const struct traits *host);

bool is_dump(const struct traits *host);
void add_kvm_unread(struct reasons *reasons, const struct traits *host);
void add_too_old(struct reasons *reasons, const struct traits *host, const char *first);
