/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* What the hook can tell about libvirt's XML without parsing it. */

#include <stdbool.h>

/* Whether our namespace is declared, and not merely mentioned in a description. */
bool triage_has_record(const char *xml);

/* It errs towards yes. */
bool triage_might_get_pebs(const char *xml);

/* For XML that is being defined: false only if it has no request, record or flavor of ours. */
bool triage_might_opt_in(const char *xml);

/* False only if no rule in the text POLICY asks on behalf of that domain by its name. */
bool triage_policy_might_ask(const char *policy, const char *xml);

bool triage_might_lock(const char *xml);

/* Whether a snapshot, as libvirt writes it, is that of a guest that was running. */
bool triage_snapshot_has_memory(const char *xml);

/* Whether it has the argument with which we ask our QEMU for PEBS. */
bool triage_has_pebs_property(const char *xml);
