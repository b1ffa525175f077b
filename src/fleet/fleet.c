/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fleet/fleet.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/text.h"
#include "host/cpudata.h"

#define DEPTH_MAX 16

_Static_assert(REASON_COUNT < NO_REASON, "reasons are kept in bytes");

DEFINE_CLEANUP(directory_release, DIR, closedir)

/* Room for one more in an array that doubles whenever its length is a power of two. */
static void *grow(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, size);
}

static int add_problem(struct fleet *fleet, const char *path, const char *message)
{
    struct problem *problems = grow(fleet->problems, fleet->problem_count, sizeof(*problems));
    if (!problems)
        return -ENOMEM;

    struct problem *problem = &problems[fleet->problem_count++];
    fleet->problems = problems;
    *problem = (struct problem){ strdup(PRINTABLE(path)), strdup(message) };
    return problem->path && problem->message ? 0 : -ENOMEM;
}

static uint8_t first_of(const struct reasons *reasons)
{
    return reasons->count ? (uint8_t)reasons->item[0].code : NO_REASON;
}

static void summarize(const struct facts *facts, const struct fleet_options *options,
                      struct member *member)
{
    const struct fact *offer = &facts->item[FACT_KVM_PERF_CAPABILITIES];
    struct verdict verdict;

    verdict_decide(facts, &verdict);
    memcpy(member->cpu, verdict.cpu, sizeof(member->cpu));
    text_copy(member->kernel, sizeof(member->kernel), verdict.kernel);
    member->key = verdict.pool;
    member->nested = facts_leaf_bit(facts, FACT_CPUID_1, ECX, CPUID_1_ECX_HYPERVISOR) == STATE_YES;
    member->pebs_format = offer->read ? (int)PERF_CAP_PEBS_FORMAT(offer->number) : -1;
    member->lbr_format = offer->read ? (int)PERF_CAP_LBR_FORMAT(offer->number) : -1;

    const struct answer *pebs = &verdict.capability[CAPABILITY_PEBS];
    member->class = (uint8_t)verdict.class;
    member->unsafe = verdict.unsafe;
    member->measured = pebs->measured;
    FOR_EACH_REASON(reason, &pebs->reasons)
        member->blockers[member->blocker_count++] = (uint8_t)reason->code;
    FOR_EACH_CAPABILITY(capability) {
        member->state[capability] = (uint8_t)verdict.capability[capability].state;
        member->first_reason[capability] = first_of(&verdict.capability[capability].reasons);
    }

    if (options->guest) {
        struct decision decision;

        if (!options->guest->pool.known)
            decide_define(options->guest, &verdict, options->policy, &decision);
        else
            decide_forecast(options->guest, &verdict, options->policy, ARRIVAL_LIVE_MIGRATION,
                            &decision);
        if (options->guest->pool.known && !verdict.pool.known)
            decision_refuse(&decision, REASON_KVM_UNREAD, NULL);
        member->outcome = (uint8_t)decision.outcome;
        member->tier = (uint8_t)decision.tier;
        member->domain_reason = first_of(&decision.reasons);
    }
}

static char *storable(const char *text)
{
    return strdup(text_is_utf8(text) ? text : PRINTABLE(text));
}

static int add_file(struct fleet *fleet, const char *path, const struct fleet_options *options)
{
    struct facts facts;
    struct error error;

    if (options->progress)
        options->progress(fleet->member_count + fleet->problem_count);

    int r = facts_load(path, NULL, cpudata_parse, &facts, &error);
    if (r < 0)
        return r == -ENOMEM ? r : add_problem(fleet, path, error.message);
    if (options->kernel && facts.source == SOURCE_DUMP)
        facts_set_text(&facts, FACT_KERNEL_RELEASE, options->kernel);

    struct member *members = grow(fleet->members, fleet->member_count, sizeof(*members));
    if (!members)
        return -ENOMEM;

    const char *name = facts_text(&facts, FACT_HOSTNAME);
    bool named = name && *name && !text_after(name, "localhost");
    struct member *member = &members[fleet->member_count++];
    fleet->members = members;
    *member =
        (struct member){ .name = storable(named ? name : basename(path)), .path = storable(path) };
    summarize(&facts, options, member);
    return member->name && member->path ? 0 : -ENOMEM;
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

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEPTH_MAX */
static int add_tree(struct fleet *fleet, const char *path, const struct fleet_options *options,
                    unsigned depth)
{
    CLEANUP(directory_release) DIR *directory = opendir(path);
    AUTO_BUFFER child = { 0 };
    struct error error;
    int r = 0;

    if (!directory && (errno == ENOTDIR || errno == ENOENT))
        return add_file(fleet, path, options);
    if (!directory || depth > DEPTH_MAX) {
        error_format(&error, "%s: %s", path, directory ? "nested too deeply" : strerror(errno));
        return add_problem(fleet, path, error.message);
    }

    buffer_printf(&child, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    const size_t prefix = child.size;
    for (const struct dirent *entry; r == 0 && (entry = readdir(directory));) {
        if (entry->d_name[0] == '.')
            continue;
        buffer_truncate(&child, prefix);
        buffer_puts(&child, entry->d_name);
        if (child.failed)
            return -ENOMEM;

        unsigned char type = type_of(entry, child.data);
        if (type == DT_REG)
            r = add_file(fleet, child.data, options);
        else if (type == DT_DIR)
            r = add_tree(fleet, child.data, options, depth + 1);
    }
    return r;
}

int fleet_load(struct fleet *fleet, const char *path, const struct fleet_options *options)
{
    return add_tree(fleet, path, options, 0);
}

void fleet_clear(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->member_count; i++) {
        free(fleet->members[i].name);
        free(fleet->members[i].path);
    }
    for (size_t i = 0; i < fleet->problem_count; i++) {
        free(fleet->problems[i].path);
        free(fleet->problems[i].message);
    }
    free(fleet->members);
    free(fleet->problems);
    *fleet = (struct fleet){ 0 };
}
