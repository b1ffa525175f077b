/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * libpebsprobe: what this host can give its KVM guests, and the policy for a libvirt domain.
 *
 * Functions that return int give 0 or a negative errno, and set their outputs only on success. "No"
 * and "refused" are results, not errors. Where there is a ret_error, it may be NULL; on failure it
 * gets one line for the user, or NULL if memory ran out. Strings returned through a char ** are
 * the caller's to free(); all others belong to their object.
 *
 * Objects never change once made, so threads may share them. The library never prints or exits.
 */

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct pebsprobe_host;
struct pebsprobe_decision;
struct pebsprobe_reason;

enum pebsprobe_state {
    PEBSPROBE_UNKNOWN = 0,
    PEBSPROBE_NO = 1,
    PEBSPROBE_YES = 2,
};

/* A snapshot of this machine. It needs no root, but only with access to /dev/kvm is it measured. */
int pebsprobe_host_probe(struct pebsprobe_host **ret);

/* A host from a capture or a CPUID dump. KERNEL is the release to predict a dump for, or NULL. */
int pebsprobe_host_load(const char *path, const char *kernel, struct pebsprobe_host **ret,
                        char **ret_error);

/* Accepts NULL. */
void pebsprobe_host_free(struct pebsprobe_host *host);

/* "ept-friendly", "skylake-class", "no-pebs" or "unknown". */
const char *pebsprobe_host_get_class(const struct pebsprobe_host *host);
const char *pebsprobe_host_get_cpu(const struct pebsprobe_host *host);

/* "counters", "pebs" and so on; NULL past the last. */
const char *pebsprobe_capability_name(size_t index);

/* A capability that this release does not know is PEBSPROBE_UNKNOWN, with no basis or reasons. */
enum pebsprobe_state pebsprobe_host_get_state(const struct pebsprobe_host *host,
                                              const char *capability);

/* "measured" or "predicted". */
const char *pebsprobe_host_get_basis(const struct pebsprobe_host *host, const char *capability);

/* The most important comes first; NULL past the last. */
const struct pebsprobe_reason *pebsprobe_host_get_reason(const struct pebsprobe_host *host,
                                                         const char *capability, size_t index);
const struct pebsprobe_reason *pebsprobe_host_get_warning(const struct pebsprobe_host *host,
                                                          size_t index);

/* What `pebsprobe host --json` and `pebsprobe capture` print. */
int pebsprobe_host_to_json(const struct pebsprobe_host *host, char **ret);
int pebsprobe_host_to_capture(const struct pebsprobe_host *host, char **ret);

const char *pebsprobe_reason_get_id(const struct pebsprobe_reason *reason);
const char *pebsprobe_reason_get_message(const struct pebsprobe_reason *reason);
const char *pebsprobe_reason_get_fix(const struct pebsprobe_reason *reason);

/*
 * Does what `pebsprobe translate` does, for HOST, whatever dry run the policy names. A NULL
 * POLICY_PATH means the system's policy. Bad XML or a bad policy is -EINVAL.
 */
int pebsprobe_translate(const struct pebsprobe_host *host, const char *policy_path,
                        const char *domain_xml, struct pebsprobe_decision **ret, char **ret_error);

/* Accepts NULL. */
void pebsprobe_decision_free(struct pebsprobe_decision *decision);

/* "granted", "degraded", "opted-out", "refused" or "not-requested". */
const char *pebsprobe_decision_get_outcome(const struct pebsprobe_decision *decision);

/* "pebs", "lbr", "counters" or "none". */
const char *pebsprobe_decision_get_tier(const struct pebsprobe_decision *decision);

/* The XML to give libvirt, or NULL if the domain is refused. */
const char *pebsprobe_decision_get_xml(const struct pebsprobe_decision *decision);

const struct pebsprobe_reason *
pebsprobe_decision_get_reason(const struct pebsprobe_decision *decision, size_t index);
const struct pebsprobe_reason *
pebsprobe_decision_get_warning(const struct pebsprobe_decision *decision, size_t index);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
