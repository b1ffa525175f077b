/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Many hosts, read from files and folders. */

#include "fleet/member.h"
#include "verdict/goal.h"

struct problem {
    char *path, *message;
};

/* How many hosts have a reason. One whose fix depends on the host has a tally for each fix. */
struct tally {
    enum reason_code reason;
    char *fix;
    size_t affects;
    size_t frees; /* for a blocker: the hosts that need no other fix that is known */
};

struct tallies {
    struct tally *item;
    size_t count;
};

struct fleet {
    struct member *members;
    size_t member_count;
    struct problem *problems;
    size_t problem_count;
    struct tallies blockers, warnings;
    bool has_folder;
    void *files; /* those that have been read, for tsearch() */
};

struct fleet_options {
    const char *kernel;                /* for the dumps among the files, or NULL */
    const struct candidate *candidate; /* a domain to place, or NULL */
    const struct policy *policy;
    void (*progress)(size_t files);
    struct goal goal; /* what the blockers are of */

    /* Called for each host while its verdict is at hand, or NULL. It may fail with -ENOMEM. */
    int (*visit)(const struct member *member, const struct verdict *verdict, void *data);
    void *data;
};

/*
 * Adds the file PATH, or the files under the directory, each of them once. What cannot be read
 * becomes a problem, so it fails only for lack of memory.
 */
int fleet_load(struct fleet *fleet, const char *path, const struct fleet_options *options);
int fleet_add_problem(struct fleet *fleet, const char *path, const char *message);
void fleet_sort(struct fleet *fleet, int (*compare)(const void *, const void *));
void fleet_clear(struct fleet *fleet);
