/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fleet/analysis.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_likeness(const void *left, const void *right)
{
    const struct likeness *a = &((const struct member *)left)->likeness,
                          *b = &((const struct member *)right)->likeness;

    int order = COMPARE(a->key.value[POOL_CPU], b->key.value[POOL_CPU]);
    if (order == 0)
        order = COMPARE(b->pebs_format, a->pebs_format);
    if (order == 0)
        order = COMPARE(b->lbr_format, a->lbr_format);
    for (enum pool_field field = 0; order == 0 && field < POOL_FIELD_COUNT; field++)
        order = COMPARE(a->key.value[field], b->key.value[field]);
    if (order == 0)
        order = COMPARE(a->nested, b->nested);
    if (order == 0)
        order = COMPARE(b->qemu, a->qemu);
    return order ? order : strcmp(a->cpu, b->cpu);
}

static int by_verdict(const void *left, const void *right)
{
    static const int rank[STATE_COUNT] = { [STATE_YES] = 0, [STATE_UNKNOWN] = 1, [STATE_NO] = 2 };
    const struct member *a = left, *b = right;

    int order = COMPARE(a->outcome, b->outcome);
    if (order == 0)
        order = COMPARE(rank[a->goal_state], rank[b->goal_state]);
    if (order == 0)
        order = COMPARE(member_blocker(a), member_blocker(b));
    if (order == 0)
        order = strverscmp(a->name, b->name);
    return order ? order : strcmp(a->path, b->path);
}

static int by_weight(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;

    int order = COMPARE(b->frees, a->frees);
    if (order == 0)
        order = COMPARE(b->affects, a->affects);
    if (order == 0)
        order = COMPARE(a->reason, b->reason);
    return order ? order : strcmp(a->fix, b->fix);
}

static void sort_tallies(struct tallies *tallies)
{
    if (tallies->count)
        qsort(tallies->item, tallies->count, sizeof(*tallies->item), by_weight);
}

static bool starts_pool(const struct fleet *fleet, size_t index)
{
    return index == 0 || by_likeness(&fleet->members[index - 1], &fleet->members[index]) != 0;
}

/* They are numbered by what they are, so that two do not change places as hosts come and go. */
static int form_pools(struct fleet *fleet, struct analysis *analysis)
{
    size_t count = 0;

    fleet_sort(fleet, by_likeness);
    for (size_t i = 0; i < fleet->member_count; i++)
        count += starts_pool(fleet, i);
    analysis->pools = calloc(count + 1, sizeof(*analysis->pools));
    if (!analysis->pools)
        return -ENOMEM;

    for (size_t i = 0; i < fleet->member_count; i++) {
        if (starts_pool(fleet, i))
            analysis->pools[analysis->pool_count++].likeness = fleet->members[i].likeness;
        analysis->pools[analysis->pool_count - 1].hosts++;
        fleet->members[i].pool = (unsigned)analysis->pool_count;
    }
    return 0;
}

static void count_hosts(const struct fleet *fleet, struct analysis *analysis)
{
    for (size_t i = 0; i < fleet->member_count; i++) {
        const struct member *member = &fleet->members[i];

        analysis->hosts[member->goal_state]++;
        analysis->outcomes[member->outcome]++;
        analysis->takers[member->takes_domain]++;
    }
    analysis->has_goal = state_of_any(analysis->hosts);
    analysis->has_place = state_of_any(analysis->takers);
}

int fleet_analyse(struct fleet *fleet, struct analysis *analysis)
{
    int r = form_pools(fleet, analysis);

    count_hosts(fleet, analysis);
    sort_tallies(&fleet->blockers);
    sort_tallies(&fleet->warnings);
    fleet_sort(fleet, by_verdict);
    return r;
}

void analysis_clear(struct analysis *analysis)
{
    free(TAKE(analysis->pools));
}
