/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Changes a domain as a plan says, and changes it back. */

#include "guest/plan.h"
#include "platform/libvirt/domain.h"

/*
 * Turns the domain back into a request: undoes the recorded changes that the user has not edited
 * since, drops the record, and leaves a <feature> in <cpu> for each request. Returns whether every
 * change was still in place.
 */
bool domain_restore_request(struct domain *domain);

/* Takes the features out of such a request, and a <cpu> that was there only for them. */
void domain_remove_requests(struct domain *domain);

/*
 * Takes the features out of such a request, carries out PLAN, and adds RECORD with the changes
 * noted in it. Fails with -EINVAL if a value is too long to be recorded.
 */
int domain_apply(struct domain *domain, const struct plan *plan, struct record *record);
