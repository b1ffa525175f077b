/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* A libvirt domain, and what it asks for. */

#include "guest/guest.h"
#include "platform/libvirt/record.h"

struct domain {
    struct document document;
    xmlNode *node; /* <domain> */
    char name[256], uuid[64];
    char flavor[256]; /* from OpenStack Nova's metadata, or empty */
    struct arguments arguments;

    xmlNode *features[CAPABILITY_COUNT]; /* the explicit requests, or NULL */
    struct requests requests;            /* what they say */
    char misspelling[160];               /* why a request cannot be understood, or empty */

    xmlNode *record_node; /* or NULL */
    struct record record;
    bool intact; /* all that the record had changed was still in place */
};

int domain_parse(const char *name, const struct buffer *input, struct domain *domain,
                 struct error *error);
void domain_clear(struct domain *domain);

/* Whether it has a request that has not been translated. */
bool domain_has_feature(const struct domain *domain);

/* Whether it has that or has our record. If not, it is none of our business. */
bool domain_opted_in(const struct domain *domain);

/* Whether it has, or has a flavor for which the policy could. */
bool domain_may_opt_in(const struct domain *domain);

/* The section <NAME> of the domain, which is added where libvirt would have it if it is missing. */
xmlNode *domain_section(struct domain *domain, const char *name);
