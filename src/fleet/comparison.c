/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fleet/comparison.h"

#include "base/text.h"

/* A run of members in a fleet. */
struct range {
    const struct member *first, *end;
};

static int by_name(const struct member *a, const struct member *b)
{
    return strverscmp(a->name, b->name);
}

static int by_name_and_place(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return by_name(a, b) ?: strcmp(a->place, b->place);
}

static struct range sorted_members(struct fleet *fleet)
{
    fleet_sort(fleet, by_name_and_place);
    return (struct range){ fleet->members,
                           fleet->members ? fleet->members + fleet->member_count : NULL };
}

static size_t size_of(struct range range)
{
    return (size_t)(range.end - range.first);
}

/* Which of the two goes first, where an empty one goes last. */
static int compare_firsts(struct range old, struct range new)
{
    return !size_of(old) ? 1 : !size_of(new) ? -1 : by_name_and_place(old.first, new.first);
}

static struct range take_namesakes(struct range *rest, const struct member *example)
{
    const struct member *first = rest->first;

    while (size_of(*rest) && by_name(rest->first, example) == 0)
        rest->first++;
    return (struct range){ first, rest->first };
}

/* Returns whether both sides have hosts left over. */
static bool pair_by_place(struct range old, struct range new, struct comparison *comparison)
{
    bool gone = false, come = false;

    while (size_of(old) || size_of(new)) {
        int order = compare_firsts(old, new);

        gone |= order < 0;
        come |= order > 0;
        comparison->pairs[comparison->count++] =
            (struct pair){ order <= 0 ? old.first++ : NULL, order >= 0 ? new.first++ : NULL };
    }
    return gone && come;
}

/* Takes out the hosts without a match, from the pair START on. */
static int give_up_on_rest(struct fleet *before, struct fleet *after, size_t start,
                           struct comparison *comparison)
{
    size_t end = comparison->count;

    comparison->count = start;
    for (size_t i = start; i < end; i++) {
        const struct pair pair = comparison->pairs[i];
        const struct member *host = pair.old ? pair.old : pair.new;
        struct error error;

        if (pair.old && pair.new) {
            comparison->pairs[comparison->count++] = pair;
            continue;
        }
        error_format(
            &error,
            "%s: several hosts are called '%s'; give each the same file name in both folders",
            host->path, host->name);
        if (fleet_add_problem(pair.old ? before : after, host->path, error.message) < 0)
            return -ENOMEM;
    }
    return 0;
}

int comparison_make(struct fleet *before, struct fleet *after, struct comparison *comparison)
{
    struct range old_rest = sorted_members(before), new_rest = sorted_members(after);
    int r = 0;

    comparison->pairs =
        calloc(before->member_count + after->member_count + 1, sizeof(*comparison->pairs));
    if (!comparison->pairs)
        return -ENOMEM;

    /* Who names two files asks how those two differ, whatever the hosts are called. */
    if (!before->has_folder && !after->has_folder && size_of(old_rest) && size_of(new_rest)) {
        comparison->pairs[comparison->count++] = (struct pair){ old_rest.first, new_rest.first };
        return 0;
    }

    while (r == 0 && (size_of(old_rest) || size_of(new_rest))) {
        const struct member *next =
            compare_firsts(old_rest, new_rest) <= 0 ? old_rest.first : new_rest.first;
        struct range old = take_namesakes(&old_rest, next), new = take_namesakes(&new_rest, next);
        size_t start = comparison->count;

        if (size_of(old) == 1 && size_of(new) == 1)
            comparison->pairs[comparison->count++] = (struct pair){ old.first, new.first };
        else if (pair_by_place(old, new, comparison))
            r = give_up_on_rest(before, after, start, comparison);
    }
    return r;
}

void comparison_clear(struct comparison *comparison)
{
    free(TAKE(comparison->pairs));
}

struct visit {
    difference_visitor *function;
    void *data;
    const struct member *host;
};

static void tell(const struct visit *visit, const char *what, const char *old, const char *new,
                 const char *reason)
{
    visit->function(&(struct difference){ visit->host, what, old, new, reason }, visit->data);
}

static void compare_texts(const struct visit *visit, const char *what, const char *old,
                          const char *new)
{
    if (!text_equal(old, new))
        tell(visit, what, old, new, NULL);
}

static void compare_codes(const struct visit *visit, const char *what,
                          const struct reason_codes *old, const struct reason_codes *new)
{
    for (size_t i = 0; i < old->count; i++)
        if (!reason_codes_contain(new, old->code[i]))
            tell(visit, what, "present", "absent", reason_name(old->code[i]));
    for (size_t i = 0; i < new->count; i++)
        if (!reason_codes_contain(old, new->code[i]))
            tell(visit, what, "absent", "present", reason_name(new->code[i]));
}

static const char *domain_result(const struct member *member)
{
    return member->outcome == OUTCOME_REFUSED ? "refused" : tier_names[member->tier];
}

static void compare_members(const struct visit *visit, const struct member *a,
                            const struct member *b)
{
    const struct likeness *was = &a->likeness, *is = &b->likeness;

    compare_texts(visit, "name", a->name, b->name);
    compare_texts(visit, "cpu", was->cpu, is->cpu);
    compare_texts(visit, "kernel", a->kernel, b->kernel);
    compare_texts(visit, "qemu", *a->qemu ? a->qemu : "absent", *b->qemu ? b->qemu : "absent");
    compare_texts(visit, "unsafe", a->unsafe ? "yes" : "no", b->unsafe ? "yes" : "no");
    compare_texts(visit, "basis", member_basis(a), member_basis(b));
    compare_texts(visit, "pebs-format", FORMAT_NAME(was->pebs_format),
                  FORMAT_NAME(is->pebs_format));
    compare_texts(visit, "lbr-format", FORMAT_NAME(was->lbr_format), FORMAT_NAME(is->lbr_format));
    compare_texts(visit, "pool", POOL_ID(was), POOL_ID(is));
    FOR_EACH_CAPABILITY(capability)
        if (a->state[capability] != b->state[capability])
            tell(visit, capability_names[capability], state_names[a->state[capability]],
                 state_names[b->state[capability]], reason_name(b->first_reason[capability]));
    compare_codes(visit, "reason", &a->reasons, &b->reasons);
    compare_codes(visit, "warning", &a->warnings, &b->warnings);
    if (a->outcome != b->outcome || a->tier != b->tier || a->domain_reason != b->domain_reason)
        tell(visit, "domain", domain_result(a), domain_result(b), reason_name(b->domain_reason));
}

void comparison_visit(const struct comparison *comparison, difference_visitor *visitor, void *data)
{
    for (size_t i = 0; i < comparison->count; i++) {
        const struct pair *pair = &comparison->pairs[i];
        const struct visit visit = { visitor, data, pair->new ? pair->new : pair->old };

        if (pair->old && pair->new)
            compare_members(&visit, pair->old, pair->new);
        else
            compare_texts(&visit, "host", pair->old ? "present" : "absent",
                          pair->new ? "present" : "absent");
    }
}
