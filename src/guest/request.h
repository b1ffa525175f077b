/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What a guest asks for: one of libvirt's feature policies for each capability. */

#include "base/error.h"
#include "model/capability.h"

enum request {
    REQUEST_NONE,
    REQUEST_REQUIRE,
    REQUEST_FORCE,
    REQUEST_OPTIONAL,
    REQUEST_DISABLE,
    REQUEST_FORBID,
    REQUEST_COUNT,
};

extern const char *const request_names[REQUEST_COUNT];

struct requests {
    enum request policy[CAPABILITY_COUNT];
};

/* Reads a list such as "pebs-mem, lbr=optional". NAME says in a message where it is from. */
int requests_parse(const char *name, const char *text, struct requests *requests,
                   struct error *error);

bool request_wants(enum request request);

/* The capabilities that have a request of any kind. */
capability_set requests_named(const struct requests *requests);

/* Those that are wanted, with all that they need. */
capability_set requests_wanted(const struct requests *requests);
capability_set requests_declined(const struct requests *requests);

/* The request for CAPABILITY, or else the strictest of those that need it. */
enum request requests_effective(const struct requests *requests, enum capability capability);

/* Whether the request for WANTED needs DECLINED, which is opted out of. */
bool requests_contradict(const struct requests *requests, enum capability wanted,
                         enum capability declined);
