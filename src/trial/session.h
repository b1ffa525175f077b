/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* One fresh guest for one trial, and the ways to program its PMU. */

#include "host/loss.h"
#include "host/traits.h"
#include "trial/record.h"
#include "trial/vm.h"

#define EVENT_BRANCHES 0x00c4
#define EVENT_LOADS 0x81d0
#define EVENT_ADAPTIVE (UINT64_C(1) << 34)

#define SESSION_ITERATIONS UINT64_C(100000)
#define SESSION_MISSES UINT64_C(10000)
#define SESSION_PERIOD 1009 /* prime, so that samples do not follow the loop */

struct session {
    struct vm vm;
    const struct traits *host;
    capability_set offered; /* what this host is measured to give safely */
    uint64_t groups;        /* of the records of an adaptive event */
    bool pebs_enabled;
};

/* What was seen in a trial. Nothing here is interpreted. */
struct measurement {
    bool ran;
    int error;          /* an errno */
    const char *failed; /* the call that it came from */
    uint64_t wanted;    /* how many samples or events there should be at least */
    uint64_t seen, right;
    uint64_t foreign; /* values that can only be the host's */
    struct losses losses;
};

typedef void trial_function(struct session *session, struct measurement *measurement);

bool session_has(const struct session *session, enum capability capability);

/* GROUPS has the bits of PEBS_DATA_CFG. Returns false if the guest may not ask for them. */
bool session_choose_groups(struct session *session, uint64_t groups);

/* These count in ring 0, and return false if the guest may not. */
bool session_program(struct session *session, unsigned counter, uint64_t event, uint64_t period);
uint64_t session_count(struct session *session, uint64_t event, enum vm_routine loop,
                       uint64_t iterations);

/*
 * The only way in which PEBS is turned on. It does nothing unless the verdict is a measured yes and
 * the guest's memory can be locked. COUNTERS is for GLOBAL_CTRL, and PRECISE are those with PEBS.
 */
void session_start_pebs(struct session *session, uint64_t counters, uint64_t precise);

/* Adds the records to MEASUREMENT. With no IS_RIGHT, all are right. */
void session_read_records(struct session *session, bool (*is_right)(const struct pebs_record *),
                          struct measurement *measurement);

/* Whole trials of the loop of loads. */
void session_count_exactly(struct session *session, uint64_t event,
                           struct measurement *measurement);
void session_sample(struct session *session, unsigned counter, uint64_t event,
                    bool (*is_right)(const struct pebs_record *), struct measurement *measurement);
bool record_is_on_the_load(const struct pebs_record *record);

/* Prefetching makes the number of misses inexact, so CONTROL tells that the value took effect. */
void measurement_judge_misses(uint64_t control, struct measurement *measurement);

void session_start_lbr(struct session *session);
void session_read_lbr(struct session *session, struct measurement *measurement);

void session_start_trace(struct session *session);
struct trace_summary session_stop_trace(struct session *session);
