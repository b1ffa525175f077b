/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "domains/edit.h"

#include "base/text.h"
#include "platform/libvirt/inspect.h"
#include "verdict/goal.h"

/* Two jobs can need the same thing, and then a requirement is the stronger. */
static int add_request(char *word, struct requests *requests, struct error *error)
{
    const char *name = strsep(&word, "=");
    int request = word ? TEXT_LOOKUP(request_names, word) : REQUEST_REQUIRE;
    struct goal goal;

    int r = goal_find(name, &goal, error);
    if (r < 0)
        return r;
    if (request < 0)
        return error_set(error, -EINVAL,
                         "%s takes require, force, optional, disable or forbid, not '%s'", name,
                         word);
    if (goal.job >= 0 && !request_wants((enum request)request))
        return error_set(error, -EINVAL, "%s is a job; only a capability can be turned off", name);

    FOR_EACH_CAPABILITY_IN(each, goal.needs) {
        enum request *present = &requests->policy[each];

        if (*present != REQUEST_NONE &&
            request_wants(*present) != request_wants((enum request)request))
            return error_set(error, -EINVAL, "%s is both asked for and turned off",
                             capability_names[each]);
        if (*present == REQUEST_NONE || *present == REQUEST_OPTIONAL)
            *present = (enum request)request;
    }
    return 0;
}

int edit_parse_requests(char *const *words, size_t count, struct requests *requests,
                        struct error *error)
{
    AUTO_BUFFER list = { 0 };
    int r = 0;

    for (size_t i = 0; i < count; i++)
        buffer_printf(&list, "%s%s", i ? "," : "", words[i]);
    buffer_puts(&list, count ? "" : "pebs");
    if (list.failed)
        return error_no_memory(error);

    *requests = (struct requests){ 0 };
    for (char *rest = list.data; r == 0 && rest;)
        r = add_request(strsep(&rest, ","), requests, error);
    return r;
}

/* The define shim would opt it in again at once. */
static void check_policy_lets_go(const struct domain *domain, const struct context *context,
                                 struct translation *result)
{
    struct guest guest;

    domain_inspect(domain, &guest);

    const struct settings settings = policy_settings(&context->policy, context->host.class, &guest);
    if (!requests_named(&settings.requests))
        return;
    decision_refuse(&result->decision, REASON_POLICY_ASKS, NULL);
    buffer_clear(&result->xml);
}

int edit_apply(const struct edit *edit, struct domain *domain, const struct context *context,
               struct translation *result, struct error *error)
{
    if (edit->revert) {
        int r = domain_revert(domain, result, error);
        if (r == 0 && result->xml.size)
            check_policy_lets_go(domain, context, result);
        return r;
    }
    domain_add_requests(domain, &edit->added);
    domain_make_optional(domain, edit->optional);
    return domain_translate(domain, &context->host, &context->policy, result, error);
}

bool edit_needs_power_cycle(const struct domain *running, const struct domain *stored)
{
    struct guest now, next;

    domain_inspect(running, &now);
    domain_inspect(stored, &next);
    FOR_EACH_CAPABILITY(each)
        if (guest_is_configured_for(&now, each) != guest_is_configured_for(&next, each))
            return true;
    return (now.emulator == EMULATOR_OURS) != (next.emulator == EMULATOR_OURS) ||
           (now.cpu == CPU_PASSTHROUGH) != (next.cpu == CPU_PASSTHROUGH) ||
           now.locked != next.locked || now.kvmclock != next.kvmclock ||
           guest_sees_format_0(&now) > guest_sees_format_0(&next);
}
