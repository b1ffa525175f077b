/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fleet/fleet.h"

#include <dirent.h>
#include <search.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/text.h"
#include "host/cpudata.h"

#define DEPTH_MAX 16

struct walk {
    struct fleet *fleet;
    const struct fleet_options *options;
    size_t root_size; /* how much of each path was given by the user */
};

/* Room for one more in an array that doubles whenever its length is a power of two. */
static void *grow(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, size);
}

int fleet_add_problem(struct fleet *fleet, const char *path, const char *message)
{
    struct problem *problems = grow(fleet->problems, fleet->problem_count, sizeof(*problems));
    if (!problems)
        return -ENOMEM;

    struct problem *problem = &problems[fleet->problem_count++];
    fleet->problems = problems;
    *problem = (struct problem){ strdup(PRINTABLE(path)), strdup(message) };
    return problem->path && problem->message ? 0 : -ENOMEM;
}

static struct tally *find_tally(struct tallies *tallies, const struct reason *reason)
{
    for (size_t i = 0; i < tallies->count; i++)
        if (tallies->item[i].reason == reason->code &&
            text_equal(tallies->item[i].fix, reason_fix(reason)))
            return &tallies->item[i];

    struct tally *items = grow(tallies->item, tallies->count, sizeof(*items));
    if (!items)
        return NULL;

    struct tally *tally = &items[tallies->count++];
    tallies->item = items;
    *tally = (struct tally){ reason->code, strdup(reason_fix(reason)) };
    return tally->fix ? tally : NULL;
}

static int count_reasons(struct tallies *tallies, const struct reasons *reasons, bool frees)
{
    FOR_EACH_REASON(reason, reasons) {
        struct tally *tally = find_tally(tallies, reason);
        if (!tally)
            return -ENOMEM;

        tally->affects++;
        tally->frees += frees;
    }
    return 0;
}

static bool have_one_fix(const struct reasons *reasons)
{
    FOR_EACH_REASON(reason, reasons)
        if (!text_equal(reason_fix(reason), reason_fix(reasons->item)))
            return false;
    return true;
}

static char *storable(const char *text)
{
    return strdup(text_is_utf8(text) ? text : PRINTABLE(text));
}

static int add_host(const struct walk *walk, const char *path, const struct facts *facts)
{
    struct fleet *fleet = walk->fleet;
    struct verdict verdict;
    struct answer answer;

    struct member *members = grow(fleet->members, fleet->member_count, sizeof(*members));
    if (!members)
        return -ENOMEM;

    const char *name = facts_text(facts, FACT_HOSTNAME);
    bool named = name && *name && !text_after(name, "localhost");
    const char *place = path + walk->root_size;
    struct member *member = &members[fleet->member_count++];
    fleet->members = members;
    *member = (struct member){ .name = storable(named ? name : basename(path)),
                               .path = storable(path),
                               .place = strdup(place + strspn(place, "/")) };
    if (!member->name || !member->path || !member->place)
        return -ENOMEM;

    verdict_decide(facts, &verdict);
    goal_answer(&walk->options->goal, &verdict, &answer);
    member_summarize(member, facts, &verdict, &answer);
    if (walk->options->candidate)
        member_place(member, walk->options->candidate, &verdict, walk->options->policy);

    int r = walk->options->visit ? walk->options->visit(member, &verdict, walk->options->data) : 0;
    if (r == 0)
        r = count_reasons(&fleet->blockers, &answer.reasons,
                          answer.state == STATE_NO && have_one_fix(&answer.reasons));
    return r < 0 ? r : count_reasons(&fleet->warnings, &verdict.warnings, false);
}

struct file_id {
    uint64_t device, inode;
};

static int by_file_id(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct file_id));
}

/* Returns 1 for a file that has come up before, under any name. */
static int remember_file(struct fleet *fleet, const char *path)
{
    struct stat file;

    if (stat(path, &file) < 0)
        return 0;

    AUTO_FREE struct file_id *id = malloc(sizeof(*id));
    if (!id)
        return -ENOMEM;
    *id = (struct file_id){ file.st_dev, file.st_ino };

    struct file_id **found = tsearch(id, &fleet->files, by_file_id);
    if (!found)
        return -ENOMEM;
    if (*found != id)
        return 1;
    id = NULL;
    return 0;
}

static int add_file(const struct walk *walk, const char *path)
{
    const struct fleet_options *options = walk->options;
    struct fleet *fleet = walk->fleet;
    struct facts facts;
    struct error error;

    int r = remember_file(fleet, path);
    if (r != 0)
        return r < 0 ? r : 0;
    if (options->progress)
        options->progress(fleet->member_count + fleet->problem_count);

    r = facts_load(path, NULL, cpudata_parse, &facts, &error);
    if (r < 0)
        return r == -ENOMEM ? r : fleet_add_problem(fleet, path, error.message);
    if (options->kernel && facts.source == SOURCE_DUMP)
        facts_set_text(&facts, FACT_KERNEL_RELEASE, options->kernel);
    return add_host(walk, path, &facts);
}

/* Links are followed to files only, so that there can be no loop. */
static unsigned char type_of(const struct dirent *entry, const char *path)
{
    struct stat file;

    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    if (stat(path, &file) < 0 || S_ISREG(file.st_mode))
        return DT_REG;
    return S_ISDIR(file.st_mode) && lstat(path, &file) == 0 && S_ISDIR(file.st_mode) ? DT_DIR
                                                                                     : DT_UNKNOWN;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

struct listing {
    struct dirent **entries;
    int count;
};

static void listing_clear(struct listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free((void *)listing->entries);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEPTH_MAX */
static int add_tree(const struct walk *walk, const char *path, unsigned depth)
{
    CLEANUP(listing_clear) struct listing listing = { 0 };
    AUTO_BUFFER child = { 0 };
    struct error error;
    int r = 0;

    /* In order, so that a file with two names always goes by the same one. */
    listing.count = scandir(path, &listing.entries, is_visible, versionsort);
    if (listing.count < 0 && (errno == ENOTDIR || errno == ENOENT))
        return add_file(walk, path);
    if (listing.count < 0 || depth > DEPTH_MAX) {
        error_format(&error, "%s: %s", path,
                     listing.count < 0 ? strerror(errno) : "nested too deeply");
        return fleet_add_problem(walk->fleet, path, error.message);
    }

    walk->fleet->has_folder = true;
    buffer_printf(&child, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    const size_t prefix = child.size;
    for (int i = 0; r == 0 && i < listing.count; i++) {
        buffer_truncate(&child, prefix);
        buffer_puts(&child, listing.entries[i]->d_name);
        if (child.failed)
            return -ENOMEM;

        unsigned char type = type_of(listing.entries[i], child.data);
        if (type == DT_REG)
            r = add_file(walk, child.data);
        else if (type == DT_DIR)
            r = add_tree(walk, child.data, depth + 1);
    }
    return r;
}

int fleet_load(struct fleet *fleet, const char *path, const struct fleet_options *options)
{
    return add_tree(&(struct walk){ fleet, options, strlen(path) }, path, 0);
}

void fleet_sort(struct fleet *fleet, int (*compare)(const void *, const void *))
{
    if (fleet->member_count)
        qsort(fleet->members, fleet->member_count, sizeof(*fleet->members), compare);
}

static void tallies_clear(struct tallies *tallies)
{
    for (size_t i = 0; i < tallies->count; i++)
        free(tallies->item[i].fix);
    free(tallies->item);
}

void fleet_clear(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->member_count; i++) {
        free(fleet->members[i].name);
        free(fleet->members[i].path);
        free(fleet->members[i].place);
    }
    for (size_t i = 0; i < fleet->problem_count; i++) {
        free(fleet->problems[i].path);
        free(fleet->problems[i].message);
    }
    free(fleet->members);
    free(fleet->problems);
    tallies_clear(&fleet->blockers);
    tallies_clear(&fleet->warnings);
    tdestroy(fleet->files, free);
    *fleet = (struct fleet){ 0 };
}
