/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The operations on a domain that every front end shares. */

#include "platform/libvirt/domain.h"
#include "policy/decision.h"

struct translation {
    struct decision decision;
    struct record record;
    struct buffer xml; /* empty if the domain was refused or did not opt in */
};

void translation_clear(struct translation *translation);

/* As if the user had written them into <cpu>, in place of any of the same names. */
void domain_add_requests(struct domain *domain, const struct requests *requests);

/* Makes optional its requirements among CAPABILITIES. Returns whether it has any. */
bool domain_make_optional(struct domain *domain, capability_set capabilities);

/*
 * Undoes any earlier translation, and fills GUEST with what is asked for. Returns 0 if there is
 * nothing to decide, and DECISION then says why.
 */
int domain_read_request(struct domain *domain, const struct policy *policy, struct guest *guest,
                        struct decision *decision);

/* Decides afresh and rewrites. Both use DOMAIN up: only its name and text remain valid. */
int domain_translate(struct domain *domain, const struct verdict *verdict,
                     const struct policy *policy, struct translation *translation,
                     struct error *error);
int domain_reverse(struct domain *domain, struct translation *translation, struct error *error);

/* The same as domain_reverse(), less the requests. */
int domain_revert(struct domain *domain, struct translation *translation, struct error *error);

/* The second half of domain_translate(), for a caller who knows more of GUEST than its XML says. */
int domain_translate_guest(struct domain *domain, const struct guest *guest,
                           const struct verdict *verdict, const struct policy *policy,
                           struct translation *translation, struct error *error);

/*
 * Gives the XML for one boot of a stored domain that no longer suits the host. Without XML the
 * decision is that for the domain as it is. This too uses DOMAIN up.
 */
int domain_translate_for_boot(struct domain *domain, const struct verdict *verdict,
                              const struct policy *policy, struct translation *translation,
                              struct error *error);

/* The guest as its XML has it, with the requests of its record. */
void domain_inspect_stored(const struct domain *domain, struct guest *guest);

/* Decides whether the domain may start as it is. Of its record, only the requests count. */
void domain_check_start(const struct domain *domain, const struct verdict *verdict,
                        const struct policy *policy, enum arrival arrival,
                        struct decision *decision);
