/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fleet/analysis.h"

#include "base/text.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_name(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return strverscmp(a->name, b->name) ?: strcmp(a->path, b->path);
}

static int by_likeness(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    int order = COMPARE(a->key.value[POOL_CPU], b->key.value[POOL_CPU]);
    if (order == 0)
        order = COMPARE(b->pebs_format, a->pebs_format);
    if (order == 0)
        order = COMPARE(b->lbr_format, a->lbr_format);
    for (enum pool_field field = 0; order == 0 && field < POOL_FIELD_COUNT; field++)
        order = COMPARE(a->key.value[field], b->key.value[field]);
    if (order == 0)
        order = COMPARE(a->nested, b->nested);
    return order ? order : strcmp(a->cpu, b->cpu);
}

static int by_verdict(const void *left, const void *right)
{
    static const int rank[STATE_COUNT] = { [STATE_YES] = 0, [STATE_UNKNOWN] = 1, [STATE_NO] = 2 };
    const struct member *a = left, *b = right;

    int order = COMPARE(a->outcome, b->outcome);
    if (order == 0)
        order = COMPARE(rank[a->state[CAPABILITY_PEBS]], rank[b->state[CAPABILITY_PEBS]]);
    if (order == 0)
        order = COMPARE(a->first_reason[CAPABILITY_PEBS], b->first_reason[CAPABILITY_PEBS]);
    return order ? order : by_name(a, b);
}

static int by_size(const void *left, const void *right)
{
    const struct pool *a = left, *b = right;

    return COMPARE(b->hosts, a->hosts) ?: by_likeness(&a->example, &b->example);
}

static int by_gain(const void *left, const void *right)
{
    const struct blocker *a = left, *b = right;

    int order = COMPARE(b->frees, a->frees);
    if (order == 0)
        order = COMPARE(b->affects, a->affects);
    return order ? order : COMPARE(a->reason, b->reason);
}

static void sort_members(struct fleet *fleet, int (*compare)(const void *, const void *))
{
    if (fleet->member_count)
        qsort(fleet->members, fleet->member_count, sizeof(*fleet->members), compare);
}

static bool starts_pool(const struct fleet *fleet, size_t index)
{
    return index == 0 || by_likeness(&fleet->members[index - 1], &fleet->members[index]) != 0;
}

static int form_pools(struct fleet *fleet, struct analysis *analysis)
{
    size_t count = 0;

    sort_members(fleet, by_likeness);
    for (size_t i = 0; i < fleet->member_count; i++)
        count += starts_pool(fleet, i);
    analysis->pools = calloc(count + 1, sizeof(*analysis->pools));
    if (!analysis->pools)
        return -ENOMEM;

    /* Until the pools are in order, an example's number says where its members begin. */
    for (size_t i = 0; i < fleet->member_count; i++) {
        if (starts_pool(fleet, i)) {
            analysis->pools[analysis->pool_count].example = fleet->members[i];
            analysis->pools[analysis->pool_count++].example.pool = (unsigned)i;
        }
        analysis->pools[analysis->pool_count - 1].hosts++;
    }
    qsort(analysis->pools, count, sizeof(*analysis->pools), by_size);
    for (unsigned number = 1; number <= count; number++) {
        struct pool *pool = &analysis->pools[number - 1];

        for (size_t i = 0; i < pool->hosts; i++)
            fleet->members[pool->example.pool + i].pool = number;
        pool->example.pool = number;
    }
    return 0;
}

static void rank_blockers(const struct fleet *fleet, struct analysis *analysis)
{
    for (enum reason_code code = 0; code < REASON_COUNT; code++)
        analysis->blockers[code] = (struct blocker){ .reason = code };

    for (size_t i = 0; i < fleet->member_count; i++) {
        const struct member *member = &fleet->members[i];

        for (size_t n = 0; n < member->blocker_count; n++) {
            struct blocker *blocker = &analysis->blockers[member->blockers[n]];

            analysis->blocker_count += blocker->affects++ == 0;
            blocker->frees +=
                member->blocker_count == 1 && member->state[CAPABILITY_PEBS] == STATE_NO;
        }
    }
    qsort(analysis->blockers, REASON_COUNT, sizeof(*analysis->blockers), by_gain);
}

int fleet_analyse(struct fleet *fleet, struct analysis *analysis)
{
    int r = form_pools(fleet, analysis);

    rank_blockers(fleet, analysis);
    sort_members(fleet, by_verdict);
    return r;
}

void analysis_clear(struct analysis *analysis)
{
    free(TAKE(analysis->pools));
}

const char *format_name(int format, char out[static 16])
{
    return format < 0 ? "unknown" : text_format(out, 16, "%d", format);
}

static void compare_members(const struct member *a, const struct member *b,
                            void (*report)(const struct difference *, void *), void *data)
{
    char formats[4][16];
    const struct difference traits[] = {
        { b->name, "cpu", a->cpu, b->cpu },
        { b->name, "kernel", a->kernel, b->kernel },
        { b->name, "unsafe", a->unsafe ? "yes" : "no", b->unsafe ? "yes" : "no" },
        { b->name, "basis", a->measured ? "measured" : "predicted",
          b->measured ? "measured" : "predicted" },
        { b->name, "pebs-format", format_name(a->pebs_format, formats[0]),
          format_name(b->pebs_format, formats[1]) },
        { b->name, "lbr-format", format_name(a->lbr_format, formats[2]),
          format_name(b->lbr_format, formats[3]) },
    };

    FOR_EACH(trait, traits)
        if (!text_equal(trait->old, trait->new))
            report(trait, data);
    FOR_EACH_CAPABILITY(capability)
        if (a->state[capability] != b->state[capability])
            report(&(struct difference){ b->name, capability_names[capability],
                                         state_names[a->state[capability]],
                                         state_names[b->state[capability]],
                                         reason_name(b->first_reason[capability]) },
                   data);
    if (a->outcome != b->outcome || a->tier != b->tier)
        report(
            &(struct difference){ b->name, "domain",
                                  a->outcome == OUTCOME_REFUSED ? "refused" : tier_names[a->tier],
                                  b->outcome == OUTCOME_REFUSED ? "refused" : tier_names[b->tier],
                                  reason_name(b->domain_reason) },
            data);
}

void fleet_compare(struct fleet *before, struct fleet *after,
                   void (*report)(const struct difference *difference, void *data), void *data)
{
    /* One file against another is a comparison of those two, whatever they are called. */
    bool pair = before->member_count == 1 && after->member_count == 1 && !before->problem_count &&
                !after->problem_count;

    sort_members(before, by_name);
    sort_members(after, by_name);
    for (size_t i = 0, j = 0; i < before->member_count || j < after->member_count;) {
        int order = i == before->member_count  ? 1
                    : j == after->member_count ? -1
                    : pair                     ? 0
                           : strverscmp(before->members[i].name, after->members[j].name);

        if (order < 0)
            report(&(struct difference){ before->members[i++].name, "host", "present", "absent" },
                   data);
        else if (order > 0)
            report(&(struct difference){ after->members[j++].name, "host", "absent", "present" },
                   data);
        else
            compare_members(&before->members[i++], &after->members[j++], report, data);
    }
}
