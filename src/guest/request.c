/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/request.h"

#include <stddef.h>

const char *const request_names[REQUEST_COUNT] = { NULL,       "require", "force",
                                                   "optional", "disable", "forbid" };

bool request_wants(enum request request)
{
    return request == REQUEST_REQUIRE || request == REQUEST_FORCE || request == REQUEST_OPTIONAL;
}

static bool request_declines(enum request request)
{
    return request == REQUEST_DISABLE || request == REQUEST_FORBID;
}

capability_set requests_named(const struct requests *requests)
{
    capability_set set = 0;

    FOR_EACH_CAPABILITY(capability)
        if (requests->policy[capability] != REQUEST_NONE)
            set |= capability_bit(capability);
    return set;
}

capability_set requests_wanted(const struct requests *requests)
{
    capability_set set = 0;

    FOR_EACH_CAPABILITY(capability)
        if (request_wants(requests->policy[capability]))
            set |= capability_with_needs(capability);
    return set;
}

capability_set requests_declined(const struct requests *requests)
{
    capability_set set = 0;

    FOR_EACH_CAPABILITY(capability)
        if (request_declines(requests->policy[capability]))
            set |= capability_bit(capability);
    return set;
}

enum request requests_effective(const struct requests *requests, enum capability capability)
{
    enum request implied = REQUEST_NONE;

    if (requests->policy[capability] != REQUEST_NONE)
        return requests->policy[capability];
    FOR_EACH_CAPABILITY(other)
        if (request_wants(requests->policy[other]) &&
            capability_in(capability_with_needs(other), capability) &&
            (implied == REQUEST_NONE || implied == REQUEST_OPTIONAL))
            implied = requests->policy[other];
    return implied;
}

bool requests_contradict(const struct requests *requests, enum capability wanted,
                         enum capability declined)
{
    return request_wants(requests->policy[wanted]) &&
           request_declines(requests->policy[declined]) &&
           capability_in(capability_with_needs(wanted), declined);
}
