/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "guest/request.h"

#include "base/text.h"

#define SEPARATORS ",:" TEXT_SPACE

const char *const request_names[REQUEST_COUNT] = { NULL,       "require", "force",
                                                   "optional", "disable", "forbid" };

int requests_parse(const char *name, const char *text, struct requests *requests,
                   struct error *error)
{
    struct requests parsed = { 0 };

    while (*(text += strspn(text, SEPARATORS))) {
        size_t size = strcspn(text, SEPARATORS);
        char word[64], *policy = word;

        text_format(word, sizeof(word), "%.*s", (int)size, text);
        text += size;
        strsep(&policy, "=");

        int capability = TEXT_LOOKUP(capability_names, word);
        int request = policy ? TEXT_LOOKUP(request_names, policy) : REQUEST_REQUIRE;
        if (capability < 0)
            return error_set(error, -EINVAL,
                             "%s: '%s' is no capability; name one such as pebs or pebs-mem", name,
                             word);
        if (request < 0)
            return error_set(error, -EINVAL,
                             "%s: %s takes require, force, optional, disable or forbid, not '%s'",
                             name, word, policy);
        if (parsed.policy[capability] != REQUEST_NONE)
            return error_set(error, -EINVAL, "%s: %s is named twice", name, word);
        parsed.policy[capability] = (enum request)request;
    }
    if (!requests_named(&parsed))
        return error_set(error, -EINVAL, "%s is empty; name a capability such as pebs", name);
    *requests = parsed;
    return 0;
}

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
